#include "exporter/views/fallback_watch.h"

#include <functional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "exporter/views/details.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"
#include "exporter/views/words.h"

namespace accelstat {
namespace {

// The thresholds of the recording rule workload:accel_fallback_cpu:rate5m.
constexpr double kBusyCpus = 0.5;
constexpr double kNegligibleModelLoad = 0.01;

// Shorter work on the CPU is usual between two inferences.
constexpr absl::Duration kSuspectFor = absl::Seconds(5);

// Returns the devices that can run models, and that the process holds or else has closed.
std::vector<std::string> ModelDevices(const Process& process, const Snapshot& snapshot, bool held) {
  std::vector<std::string> names;
  for (const DeviceUse& use : process.devices) {
    const Device* const device = FindDevice(snapshot, use.device);
    if (device != nullptr && RunsModels(*device) && use.attached == held) {
      names.push_back(use.device);
    }
  }
  return names;
}

// Returns what the process does with accelerators, or "" if it is not expected to use one.
std::string DescribeNonUse(const Process& process, const Snapshot& snapshot) {
  if (const auto held = ModelDevices(process, snapshot, /*held=*/true); !held.empty()) {
    return absl::StrFormat("holds %s but runs almost no model work there", JoinNames(held));
  }
  if (const auto closed = ModelDevices(process, snapshot, /*held=*/false); !closed.empty()) {
    return "has closed " + JoinNames(closed);
  }
  return process.watched ? "holds no accelerator" : "";
}

}  // namespace

FallbackWatch::Mark FallbackWatch::MarkOf(const Process& process, absl::Time time) {
  Mark mark{.time = time, .cpu_seconds = TotalSeconds(process.cpu)};
  for (const DeviceUse& use : process.devices) {
    for (const EngineUse& engine : use.engines) {
      if (engine.id.RunsModels()) mark.model_seconds += engine.busy_seconds;
    }
  }
  for (const auto& [result, count] : process.runtime.executions) mark.executions += count.total;
  return mark;
}

bool FallbackWatch::RanOnlyOnCpu(const Mark& before, const Mark& after) {
  const double seconds = absl::ToDoubleSeconds(after.time - before.time);
  return seconds > 0 && after.cpu_seconds - before.cpu_seconds > kBusyCpus * seconds &&
         after.model_seconds - before.model_seconds <= kNegligibleModelLoad * seconds &&
         after.executions == before.executions;
}

void FallbackWatch::Add(const Snapshot& snapshot) {
  // While a probe is down, a process may work on that probe's devices unseen.
  const bool all_seen = absl::c_all_of(
      snapshot.probes, [](const ProbeState& probe) { return probe.up && !probe.starting; });
  auto earlier = std::exchange(watched_, {});
  std::multimap<double, ProcessWarning, std::greater<>> by_cpus;
  for (const Process& process : snapshot.processes) {
    if (!all_seen || !process.cpu || process.service || !process.busy_unknown.empty()) continue;
    const std::string key = ApplicationKey(process);
    const Mark now = MarkOf(process, snapshot.time);
    const auto before = earlier.find(key);
    const bool suspect = before != earlier.end() && RanOnlyOnCpu(before->second.last, now);
    const Mark since = suspect ? before->second.suspect_since : now;
    watched_[key] = {now, since};

    // A count that is late must have had the time to move.
    absl::Duration needed = kSuspectFor;
    for (const DeviceUse& use : process.devices) {
      const Device* const device = FindDevice(snapshot, use.device);
      if (device != nullptr)
        needed = std::max(needed, absl::Seconds(2 * device->accounting.delay_seconds));
    }
    if (now.time - since.time < needed) continue;
    const std::string non_use = DescribeNonUse(process, snapshot);
    if (non_use.empty()) continue;
    const double cpus =
        (now.cpu_seconds - since.cpu_seconds) / absl::ToDoubleSeconds(now.time - since.time);
    by_cpus.insert(
        {cpus,
         {key,
          absl::StrFormat("%s keeps %.1f CPUs busy, and %s. It may have fallen back to the CPU.",
                          NameOf(process), cpus, non_use)}});
  }
  warnings_.clear();
  for (auto& [cpus, warning] : by_cpus) warnings_.push_back(std::move(warning));
}

}  // namespace accelstat
