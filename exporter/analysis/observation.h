// Accumulates the snapshots of a run or a recording. Watched processes belong to the command.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exporter/analysis/baselined_counter.h"
#include "metrics/snapshot.h"

namespace accelstat {

// One process on one device. Times exclude the baseline.
struct Holder {
  std::string name;
  std::optional<int> pid;
  bool own = false;            // Belongs to the command.
  bool shared = false;         // An app that includes the command, or a service that it may call.
  bool has_busy_time = false;  // The platform reports this process's busy time.
  bool held_in_baseline = false;
  bool uncounted = false;
  double held_seconds = 0;
  double untimed_seconds = 0;  // The part of `held_seconds` in which its busy time was unknown.
  // For how long its count had been stalled when it was last attached. A count that later moves, or
  // whose device later sleeps, has caught up.
  double stalled_seconds = 0;
  bool was_stalled = false;  // In the sample before.
  double executions = 0;
  BaselinedCounter cpu;
  BaselinedCounter busy;  // On the engines that run models.
  std::map<EngineId, double> engine_seconds;
};

struct DeviceObservation {
  Device last;
  std::vector<Source> sources;  // The last sample's, for this device.
  double seen_seconds = 0;
  double incomplete_seconds = 0;  // Time in which the load was a sum that may be too low.
  BaselinedCounter unattributed;  // Model engine time that no listed process accounts for.
  BaselinedCounter counted;       // The time of all processes on all engines.
  BaselinedCounter awake;         // Of the parts that run models.
  BaselinedCounter energy;
  BaselinedCounter interrupts;
  bool energy_stalled = false;
  // These two flaws of the accounting come and go, and hold for the run if any sample had them.
  bool users_hidden = false;
  bool busy_missed_work = false;
  std::map<EngineId, double> engine_seconds;
  std::map<std::string, Holder> holders;
  std::optional<uint64_t> own_peak_bytes;
  std::optional<uint64_t> peak_bytes;
  std::optional<uint64_t> idle_bytes;  // The peak during the baseline.
  double full_seconds = 0;
  std::map<std::string, double> throttled_seconds;  // By reason.
  struct Activity {
    double seconds = 0;       // The share in use, integrated over time.
    double busy_seconds = 0;  // The device's busy time, in the samples that gave the share.
  };
  std::map<std::string, Activity> activity;  // By unit.
};

struct CommandObservation {
  std::string name;  // Of the first process.
  int running = 0;
  bool seen = false;
  double unreadable_seconds = 0;
  std::optional<CpuTime> cpu;
  double last_cpu_ratio = 0;  // From the last sample that had a process.
  std::optional<uint64_t> peak_resident_bytes;
  std::optional<uint64_t> peak_total_resident_bytes;
  double full_thread_seconds = 0;
  double one_cpu_seconds = 0;  // Time at about one CPU, for processes without per-thread data.
};

struct HostObservation {
  double full_seconds = 0;
  double hot_seconds = 0;
  double short_of_memory_seconds = 0;
  double memory_stall_seconds = 0;
  std::set<std::string> failing_probes;
  bool probe_was_down = false;
};

class Observation {
 public:
  // Without a command, watched processes get no special treatment.
  explicit Observation(bool has_command) : has_command_(has_command) {}

  // The first snapshot only sets the counters' starting values.
  void Add(const Snapshot& snapshot, Step step);

  // Returns an observation of one device that has this one's baseline, for AddStepOf().
  Observation PartFor(const std::string& device) const;

  // Adds the step that `whole` was last given, for one device. The steps before it may have been
  // left out. A late count adds to an engine's time only up to a total of `max_busy_seconds`.
  void AddStepOf(const Observation& whole, const Device& device, const Snapshot& snapshot,
                 Step step, double max_busy_seconds);

  double seconds() const { return seconds_; }
  double longest_step() const { return longest_step_; }
  const std::vector<DeviceObservation>& devices() const { return devices_; }
  const CommandObservation& command() const { return command_; }
  const HostObservation& host() const { return host_; }

 private:
  struct LastValue {
    double value = 0;
    double time = 0;
    double delta = 0;
  };

  double Delta(const std::string& counter, double value);
  void AddCommand(const Snapshot& snapshot, Step step);
  void AddHost(const Snapshot& snapshot, Step step);
  void AddDevice(const Device& device, const Snapshot& snapshot, Step step);
  void AddPower(const Device& device, Step step, DeviceObservation& seen);
  struct Work {
    double delta = 0;
    std::optional<double> rate;
    double all_engines_delta = 0;
    double all_engines_rate = 0;
  };
  Work AddHolder(const Process& process, const DeviceUse& use, const std::string& key, Step step,
                 Holder& holder);
  Work AddHolders(const Device& device, const Snapshot& snapshot, Step step,
                  DeviceObservation& seen);

  bool has_command_;
  const Observation* whole_ = nullptr;  // Set only during AddStepOf().
  bool started_ = false;
  double clock_ = 0;
  double seconds_ = 0;
  double longest_step_ = 0;
  std::map<std::string, LastValue> last_values_;
  std::vector<DeviceObservation> devices_;  // In order of first appearance.
  CommandObservation command_;
  HostObservation host_;
};

}  // namespace accelstat
