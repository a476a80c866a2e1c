#include "exporter/analysis/executions.h"

#include "absl/strings/str_cat.h"

namespace accelstat {

void ExecutionTracker::AddSource(const std::string& source,
                                 const std::map<std::string, CounterValue>& executions,
                                 const std::vector<Latency>& latencies, bool counted,
                                 Tally& tally) {
  bool moved = false;
  for (const auto& [result, counter] : executions) {
    const double before = std::exchange(last_totals_[{source, result}], counter.total);
    if (!counted || counter.total <= before) continue;
    tally.counts[result] += counter.total - before;
    moved = true;
  }
  // A source repeats its latencies until it has new executions to report.
  if (!moved) return;
  for (const Latency& latency : latencies) {
    Mean& mean = tally.latencies[{latency.scope, latency.percentile}];
    mean = {mean.sum + latency.seconds, mean.samples + 1};
  }
}

void ExecutionTracker::Add(const Snapshot& snapshot, Step step) {
  const bool counted = std::exchange(started_, true) && !step.in_baseline;
  for (const Device& device : snapshot.devices) {
    AddSource(device.name, device.executions, device.latencies, counted, devices_[device.name]);
  }
  for (const std::vector<Process>* processes : {&snapshot.processes, &snapshot.exited}) {
    for (const Process& process : *processes) {
      if (!process.watched || process.runtime.executions.empty()) continue;
      AddSource(absl::StrCat(process.pid.value_or(0), ":", process.application),
                process.runtime.executions, process.runtime.latencies, counted, command_);
    }
  }
}

Executions ExecutionTracker::ResultOf(const Tally& tally) {
  Executions executions{.counts = tally.counts};
  for (const auto& [key, mean] : tally.latencies) {
    executions.latencies.push_back({key.first, key.second, mean.sum / mean.samples});
  }
  return executions;
}

void ExecutionTracker::AddTo(Report& report) const {
  if (report.command && !command_.counts.empty()) report.command->executions = ResultOf(command_);
  for (DeviceReport& device : report.devices) {
    const auto tally = devices_.find(device.device);
    if (tally == devices_.end() || tally->second.counts.empty()) continue;
    device.executions = ResultOf(tally->second);
  }
}

}  // namespace accelstat
