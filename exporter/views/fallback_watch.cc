#include "exporter/views/fallback_watch.h"

#include <algorithm>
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

// The span over which CPU use is judged.
constexpr absl::Duration kShortestSpan = absl::Seconds(5);

// A process that has run a model on a device may only be preparing its next batch.
constexpr absl::Duration kLongestPause = absl::Minutes(1);

// A count that is late must have had the time to move.
absl::Duration SpanFor(const Process& process, const Snapshot& snapshot) {
  absl::Duration span = kShortestSpan;
  for (const DeviceUse& use : process.devices) {
    if (const Device* const device = FindDevice(snapshot, use.device)) {
      span = std::max(span, absl::Seconds(2 * device->accounting.delay_seconds));
    }
  }
  return span;
}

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
  const auto& runs = process.runtime.executions;
  if (const auto completed = runs.find("completed"); completed != runs.end()) {
    mark.completed_runs = completed->second.total;
  }
  return mark;
}

// Adds `now` to `watched`. Returns the mean number of CPUs used over `span`, unless the process has
// lately run a model on a device or has not been watched for that long.
std::optional<double> FallbackWatch::CpusWithoutDevice(const Mark& now, absl::Duration span,
                                                       Watched& watched) {
  std::deque<Mark>& marks = watched.marks;
  if (!marks.empty() && now.time <= marks.back().time) watched = {};  // The clock was set back.
  if (!marks.empty()) {
    const Mark& last = marks.back();
    const double negligible = kNegligibleModelLoad * absl::ToDoubleSeconds(now.time - last.time);
    if (now.model_seconds - last.model_seconds > negligible ||
        now.completed_runs > last.completed_runs) {
      watched.used_device_at = now.time;
    }
  }
  marks.push_back(now);
  while (marks.size() > 1 && now.time - marks[1].time >= span) marks.pop_front();
  const absl::Duration covered = now.time - marks.front().time;
  if (covered < span || now.time - watched.used_device_at < std::max(span, kLongestPause)) {
    return std::nullopt;
  }
  return (now.cpu_seconds - marks.front().cpu_seconds) / absl::ToDoubleSeconds(covered);
}

void FallbackWatch::Add(const Snapshot& snapshot) {
  // While a probe is down, a process may work on that probe's devices unseen.
  const bool all_seen = absl::c_all_of(
      snapshot.probes, [](const ProbeState& probe) { return probe.up && !probe.starting; });
  auto earlier = std::exchange(watched_, {});
  std::multimap<double, ProcessWarning, std::greater<>> by_cpus;
  for (const Process& process : snapshot.processes) {
    if (!process.cpu || process.service) continue;
    const std::string key = ApplicationKey(process);
    Watched& watched = watched_[key] = std::move(earlier[key]);
    if (!all_seen || !process.busy_unknown.empty()) {
      watched.marks.clear();
      continue;
    }
    const double cpus =
        CpusWithoutDevice(MarkOf(process, snapshot.time), SpanFor(process, snapshot), watched)
            .value_or(0);
    const std::string non_use = cpus > kBusyCpus ? DescribeNonUse(process, snapshot) : "";
    if (non_use.empty()) continue;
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
