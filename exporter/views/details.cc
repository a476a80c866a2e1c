#include "exporter/views/details.h"

#include <iterator>
#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"
#include "exporter/views/words.h"
#include "metrics/runtime_use.h"

namespace accelstat {
namespace {

using Phrases = std::vector<std::string>;

std::string PerSecond(double rate, std::string_view what) {
  return absl::StrFormat("%.*f %s/s", rate < 10 ? 1 : 0, rate, what);
}

void AddExecutions(const std::map<std::string, CounterValue>& executions,
                   const std::vector<Latency>& latencies, Phrases& details) {
  if (const std::optional<double> runs = SumOfRates(executions)) {
    details.push_back(PerSecond(*runs, "runs"));
  }
  if (const auto failed = executions.find("failed");
      failed != executions.end() && failed->second.total > 0) {
    details.push_back(absl::StrFormat("%.0f FAILED", failed->second.total));
  }
  const bool has_total =
      absl::c_any_of(latencies, [](const Latency& latency) { return latency.scope == "total"; });
  for (const Latency& latency : latencies) {
    if (latency.scope == (has_total ? "total" : "device") &&
        (latency.percentile == "p50" || latency.percentile == "p99")) {
      details.push_back(absl::StrFormat("%s %.1f ms", latency.percentile, latency.seconds * 1e3));
    }
  }
}

void AddReasons(std::string_view lead, const std::map<std::string, bool>& flags, Phrases& details) {
  Phrases reasons;
  for (const auto& [reason, set] : flags) {
    if (set) reasons.push_back(KeyInWords(reason));
  }
  if (!reasons.empty()) details.push_back(absl::StrCat(lead, absl::StrJoin(reasons, ", ")));
}

void AddActivity(const Device& device, Phrases& details) {
  AddExecutions(device.executions, device.latencies, details);
  if (!device.queue_depths.empty()) {
    double queued = 0;
    for (const auto& [engine, depth] : device.queue_depths) queued += depth;
    details.push_back(absl::StrFormat("%.0f queued", queued));
  }
  if (device.firmware_running) {
    details.emplace_back(*device.firmware_running ? "firmware running" : "firmware stopped");
  }
  if (device.interrupts && device.interrupts->rate) {
    details.push_back(PerSecond(*device.interrupts->rate, "interrupts"));
  }
  if (const std::optional<double> rate = SumOfRates(device.transferred_bytes)) {
    details.push_back("DRAM " + GigabytesPerSecond(*rate));
  }
}

// CpuExtras() and DramExtras() put a comma before every part, including the first.
std::string CpuExtras(const Host& host, Charset charset) {
  std::string cpu;
  if (const auto hertz = Highest(host.cpu_frequency_hertz)) cpu += ", " + Megahertz(hertz);
  if (const auto celsius = Highest(host.temperatures_celsius)) {
    cpu += ", " + Celsius(celsius, charset);
  }
  if (const auto package = RateOf(host.package_energy_joules)) {
    cpu += ", package " + Watts(package);
  } else if (const auto cores = RateOf(host.cpu_energy_joules)) {
    cpu += ", " + Watts(cores);
  }
  return cpu;
}

std::string DramExtras(const Host& host) {
  std::string dram;
  if (const auto rate = SumOfRates(host.dram_transferred_bytes)) {
    dram += ", " + GigabytesPerSecond(*rate);
  }
  if (host.dram_transfers_per_second) {
    absl::StrAppendFormat(&dram, ", %.0f MT/s", *host.dram_transfers_per_second / 1e6);
  }
  if (host.dram_frequency_hertz) dram += ", " + Megahertz(host.dram_frequency_hertz);
  if (const auto watts = RateOf(host.dram_energy_joules)) dram += ", " + Watts(watts);
  if (host.swap_used_bytes > 0U) dram += ", swap " + Bytes(host.swap_used_bytes);
  return dram;
}

void AddPressure(const Host& host, Phrases& details) {
  if (host.thermal_pressure == 0) details.emplace_back("thermal pressure nominal");
  absl::c_move(HostAlarms(host), std::back_inserter(details));
}

// Returns the distinct names of the sources in `state`. The host's matter least, so they come last.
std::vector<std::string> SourcesIn(SourceState state, const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const bool host : {false, true}) {
    for (const ProbeState& probe : snapshot.probes) {
      if (!probe.present || (probe.name == "host") != host) continue;
      if (!probe.up && state == SourceState::kFailing) {
        names.push_back(probe.name + " probe");
        continue;
      }
      for (const Source& source : probe.sources) {
        if (source.state == state && !absl::c_linear_search(names, source.name)) {
          names.push_back(source.name);
        }
      }
    }
  }
  return names;
}

// Returns one line that lists `names`, and counts the names that do not fit.
std::string NoteLine(std::string_view lead, std::span<const std::string> names,
                     std::string_view reference = "doctor") {
  for (size_t shown = names.size(); shown > 0; --shown) {
    std::string line = absl::StrCat(lead, absl::StrJoin(names.first(shown), ", "));
    if (shown < names.size()) absl::StrAppend(&line, ", ", names.size() - shown, " more");
    absl::StrAppend(&line, " (see ", reference, ")");
    if (Columns(line) <= kScreenColumns || shown == 1) return Shorten(line, kScreenColumns);
  }
  return "";
}

}  // namespace

Phrases DeviceDetails(const Device& device) {
  Phrases details;
  if (device.cores) details.push_back(absl::StrCat(*device.cores, " cores"));
  AddActivity(device, details);
  for (const auto& [unit, ratio] : device.activity_ratios) {
    details.push_back(absl::StrCat(KeyInWords(unit), " ", Percent(ratio)));
  }
  for (const Clock& clock : device.clocks) {
    if (clock.limit_hertz && !clock.hertz) {
      details.push_back(absl::StrCat(clock.name, " cap ", Megahertz(clock.limit_hertz)));
    }
  }
  if (device.power_limit_watts) details.push_back("limit " + Watts(device.power_limit_watts));
  if (const std::optional<double> rpm = Highest(device.fans_rpm)) {
    details.push_back(absl::StrFormat("fan %.0f rpm", *rpm));
  } else if (const std::optional<double> ratio = Highest(device.fan_ratios)) {
    details.push_back(absl::StrFormat("fan %.0f%%", *ratio * 100));
  }
  return details;
}

std::string FormatPower(const Device& device) {
  if (device.power_watts || !device.power_ratio) return Watts(device.power_watts);
  return absl::StrFormat("%.0f%%max", *device.power_ratio * 100);
}

Phrases DeviceAlarms(const Device& device) {
  Phrases details;
  AddReasons("THROTTLED: ", device.throttled, details);
  AddReasons("UNHEALTHY: ", device.unhealthy, details);
  for (const auto& [type, count] : device.hardware_errors) {
    if (count > 0) details.push_back(ErrorsInWords(type, count));
  }
  return details;
}

std::string NameOf(const Process& process) {
  const std::string name =
      absl::StrCat(process.labels.process, process.script.empty() ? "" : " ", process.script);
  return name.empty() ? "-" : name;
}

std::string_view WordForNoLoad(const Process& process, const DeviceUse& use) {
  if (process.busy_unknown.contains(use.device)) return "unknown";
  if (!use.attached) return "closed";
  // A recording of release 0.1.0 has no doubts, so a load that is missing there proves nothing.
  return LoadByClass(use.engines).empty() ? "-" : "idle";
}

bool IsLoadEstimated(const DeviceUse& use, const Snapshot& snapshot) {
  const Device* const device = FindDevice(snapshot, use.device);
  if (device == nullptr || device->accounting.sampling_seconds == 0) return false;
  return std::any_of(snapshot.processes.begin(), snapshot.processes.end(), [&](const Process& one) {
    const DeviceUse* const other = FindUse(one, use.device);
    return other != nullptr && other != &use && other->attached;
  });
}

std::vector<const Process*> FindMembers(const Process& process, const Snapshot& snapshot) {
  std::vector<const Process*> members;
  if (process.members.empty()) return members;
  for (const Process& other : snapshot.processes) {
    if (absl::c_linear_search(process.members, other.pid)) members.push_back(&other);
  }
  return members;
}

Phrases ProcessDetails(const Process& process, const Snapshot& snapshot) {
  const ProcessLabels& labels = process.labels;
  Phrases details;
  if (!labels.pod.empty()) {
    details.push_back(absl::StrCat("pod ", labels.kubernetes_namespace, "/", labels.pod));
  }
  if (!labels.container.empty()) details.push_back("container " + labels.container);
  if (!labels.tag.empty()) details.push_back("tag " + labels.tag);
  Phrases members;
  for (const Process* member : FindMembers(process, snapshot)) {
    members.push_back(absl::StrCat(NameOf(*member), " (", member->pid.value_or(0), ")"));
  }
  if (!members.empty()) details.push_back("the whole app, with " + absl::StrJoin(members, ", "));
  if (const int models = CountModels(process.runtime.models); models > 0) {
    details.push_back(absl::StrCat(models, models == 1 ? " model" : " models"));
  }
  AddExecutions(process.runtime.executions, process.runtime.latencies, details);
  return details;
}

Phrases HostAlarms(const Host& host) {
  Phrases alarms;
  if (const std::optional<int> level = host.thermal_pressure;
      level > 0 && level < std::ssize(kThermalPressures)) {
    alarms.push_back("THERMAL PRESSURE " + absl::AsciiStrToUpper(kThermalPressures[*level]));
  }
  if (host.memory_pressure_level > 1) alarms.emplace_back("MEMORY PRESSURE");
  return alarms;
}

Phrases HostDetails(const Host& host, Charset charset) {
  Phrases details = {
      absl::StrCat("CPU ", Percent(host.cpu_busy_ratio),
                   host.cpus ? absl::StrCat(" of ", *host.cpus) : "", CpuExtras(host, charset)),
      absl::StrCat("DRAM ", host.memory_available_estimated ? "~" : "",
                   BytesOf(UsedBytes(host), host.memory_total_bytes), DramExtras(host))};
  AddPressure(host, details);
  return details;
}

Phrases HostExtras(const Host& host, Charset charset) {
  Phrases details;
  if (const std::string cpu = CpuExtras(host, charset); !cpu.empty())
    details.push_back("CPU" + cpu.substr(1));
  if (const std::string dram = DramExtras(host); !dram.empty())
    details.push_back("DRAM" + dram.substr(1));
  AddPressure(host, details);
  return details;
}

const ProbeState* FindStartingProbe(const Snapshot& snapshot) {
  for (const ProbeState& probe : snapshot.probes) {
    if (probe.starting) return &probe;
  }
  return nullptr;
}

std::string WhyNoDevices(const Snapshot& snapshot, std::string_view advice) {
  if (!snapshot.missing_devices.empty()) return "Every accelerator has vanished.";
  if (const ProbeState* const probe = FindStartingProbe(snapshot))
    return absl::StrCat("The ", probe->name, " probe is starting.");
  return absl::StrCat("No accelerator found. ", advice);
}

std::vector<std::string> ProbeNotes(const Snapshot& snapshot) {
  std::vector<std::string> notes = {
      NoteLine("Vanished: ", snapshot.missing_devices, "the kernel's log"),
      NoteLine("More privilege would add: ", SourcesIn(SourceState::kDenied, snapshot)),
      NoteLine("Failing: ", SourcesIn(SourceState::kFailing, snapshot))};
  std::erase(notes, "");
  for (const ProbeState& probe : snapshot.probes) {
    if (probe.lost_events > 0U) {
      notes.push_back(absl::StrCat("Lost events: at least ", *probe.lost_events, " in the ",
                                   probe.name, " probe, so its counts are too low"));
    }
  }
  return notes;
}

}  // namespace accelstat
