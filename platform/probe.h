// What a probe implements, and the ProbeSpec by which the rest of the program knows it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/linux/drm/sleep_guard.h"
#include "platform/os/os.h"
#include "platform/process/process_scanner.h"
#include "platform/redaction_rules.h"

namespace accelstat {

// Finds its devices and reads them without changing or waking anything. A probe returns raw counts,
// and the assembler turns them into counters. All calls come from the probe's own thread.
class Probe {
 public:
  virtual ~Probe() = default;

  // Returns what could be read, and a Source for everything that was tried. May block.
  virtual Readings Read() = 0;

  // When samples are far apart, a probe whose readings lack `can_wait` is still read each interval.
  // PollUnchanged() is an optional cheaper way: it reads only what could be lost, and returns true
  // if nothing but the counts has changed. If it returns false, Read() follows.
  virtual bool PollUnchanged() { return false; }
  // Called before each Read(). Returns the readings of the last successful poll since the previous
  // Read(), if there was one.
  virtual std::optional<Readings> TakeCachedReadings() { return std::nullopt; }
};

struct NamedProbe {
  std::string name;
  std::unique_ptr<Probe> probe;
};

// What the user chose on the command line.
struct ProbeOptions {
  // Returns the value of a spec's flag: "" if it is unset, and "true" for a switch that is on.
  std::string Flag(const std::string& name) const {
    return flags.contains(name) ? flags.at(name) : "";
  }

  std::set<std::string> left_out;
  std::set<std::string> intrusive;
  absl::Duration interval = absl::Seconds(1);
  WatchList watch;
  bool with_processes = true;  // False if the user wants no output to name a process.
  std::map<std::string, std::string> flags;
};

// The objects that all probes share. A probe may keep a copy.
struct ProbeContext {
  std::shared_ptr<Os> os;
  ProbeOptions options;
  std::shared_ptr<ProcessScanner> scanner;
  std::shared_ptr<SleepGuard> sleep_guard;
  std::shared_ptr<SharedDrmDevices> drm_devices;
  std::shared_ptr<SharedPciDevices> pci_devices;
};

struct ProbeFlag {
  const char* name;
  const char* value;  // The placeholder for the value in --help. Empty for a switch.
  const char* help;
  // The flag selects what is read, so `doctor` takes it too and a capture stores it.
  bool selects_source = true;
  // If set, `top` also takes the flag's values as operands: the placeholder and an example.
  const char* top_operand = nullptr;
  const char* top_operand_example = nullptr;
  // The flag names code that runs inside accelstat, so using it drops the file capabilities.
  bool loads_code = false;
};

// Everything that the rest of the program knows about a chip. probes/registry.cc lists the specs.
struct ProbeSpec {
  std::string name;                       // As in --probes and in the `probe` label.
  bool selectable = true;                 // False if --probes does not apply to it.
  std::vector<std::string> families;      // Device names without numbers, for --expect.
  std::vector<std::string> device_nodes;  // Path prefixes. The process scan finds their holders.
  std::vector<ProbeFlag> flags;
  std::vector<std::string> intrusive_sources;  // The names that it adds to --intrusive.
  RedactionRules redaction;
  // Returns null if the probe does not apply to this operating system.
  std::unique_ptr<Probe> (*make)(const ProbeContext&) = nullptr;
};

// A ProbeSpec::make for a probe that needs Linux and is constructed from the context.
template <typename LinuxProbe>
std::unique_ptr<Probe> MakeOnLinux(const ProbeContext& context) {
  return context.os->IsMac() ? nullptr : std::make_unique<LinuxProbe>(context);
}

}  // namespace accelstat
