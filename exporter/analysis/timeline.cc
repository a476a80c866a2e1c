#include "exporter/analysis/timeline.h"

#include <algorithm>
#include <map>
#include <utility>

#include "exporter/views/loads.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

void SetIfKnown(Gauges& gauges, const std::string& name, std::optional<double> value) {
  if (value) gauges[name] = *value;
}

// Returns the load of the busiest engine that runs models.
std::optional<double> ModelLoad(const Device& device) {
  std::optional<double> load = device.engines.empty() ? device.utilization_ratio : std::nullopt;
  for (const Engine& engine : device.engines) {
    if (!engine.id.RunsModels()) continue;
    if (!engine.busy_ratio) return std::nullopt;
    load = std::max(load, engine.busy_ratio);
  }
  return load;
}

std::optional<double> OwnLoad(const Device& device, const Snapshot& snapshot) {
  std::map<EngineId, double> sums;
  std::optional<double> load;
  for (const std::vector<Process>* processes : {&snapshot.processes, &snapshot.exited}) {
    for (const Process& process : *processes) {
      const DeviceUse* const use = FindUse(process, device.name);
      if (!process.watched || use == nullptr) continue;
      for (const EngineUse& engine : use->engines) {
        if (!engine.id.RunsModels() || !engine.busy_ratio) continue;
        load = std::clamp(sums[engine.id] += *engine.busy_ratio, load.value_or(0), 1.0);
      }
    }
  }
  return load;
}

TimelinePoint PointOf(const Snapshot& snapshot, bool has_command) {
  TimelinePoint point;
  for (const Device& device : snapshot.devices) {
    SetIfKnown(point.busy, device.name, ModelLoad(device));
    if (has_command) SetIfKnown(point.own_busy, device.name, OwnLoad(device, snapshot));
    if (!ModelLoad(device)) SetIfKnown(point.awake, device.name, AwakeRatio(device));
    SetIfKnown(point.memory, device.name, MainMemory(device).used_bytes);
    if (has_command) SetIfKnown(point.own_memory, device.name, WatchedBytes(device, snapshot));
  }
  for (const Process& process : snapshot.processes) {
    const std::optional<CpuShare> share = CpuShareOf(process, snapshot);
    if (!has_command || !process.watched || !share) continue;
    double& sum = point.host["own_cpu_ratio"];
    sum = std::min(sum + share->user + share->system, 1.0);
  }
  if (snapshot.host) {
    SetIfKnown(point.host, "cpu_ratio", snapshot.host->cpu_busy_ratio);
    SetIfKnown(point.host, "dram_bytes", UsedBytes(*snapshot.host));
    SetIfKnown(point.host, "dram_bytes_per_second",
               SumOfRates(snapshot.host->dram_transferred_bytes));
  }
  return point;
}

// Merges `later` into `point` as a weighted mean. `share` is the weight of `later`.
void Blend(TimelinePoint& point, const TimelinePoint& later, double share) {
  using P = TimelinePoint;
  point.seconds = later.seconds;
  for (const auto gauges :
       {&P::host, &P::busy, &P::own_busy, &P::awake, &P::memory, &P::own_memory}) {
    for (const auto& [name, value] : later.*gauges) {
      double& mean = (point.*gauges).try_emplace(name, value).first->second;
      mean += (value - mean) * share;
    }
  }
}

}  // namespace

void Timeline::Add(const Snapshot& snapshot, double seconds) {
  pending_.emplace_back(PointOf(snapshot, has_command_)).seconds = seconds;
  double longest_delay = 0;
  for (const Device& device : snapshot.devices) {
    MoveBack(device.name, device.accounting.delay_seconds);
    longest_delay = std::max(longest_delay, device.accounting.delay_seconds);
  }
  for (; pending_.front().seconds < seconds - 2 * longest_delay; pending_.pop_front()) {
    Commit(std::move(pending_.front()));
  }
}

// A late source holds each value until its next read, so its whole series lags by the delay. The
// samples of a recording are as far apart as the reads, and nothing moves.
void Timeline::MoveBack(const std::string& device, double delay_seconds) {
  TimelinePoint& latest = pending_.back();
  const auto then = std::find_if(pending_.begin(), pending_.end(), [&](const auto& point) {
    return point.seconds >= latest.seconds - 0.95 * delay_seconds;
  });
  if (&*then == &latest) return;
  for (const auto gauges : {&TimelinePoint::busy, &TimelinePoint::own_busy}) {
    const auto value = (latest.*gauges).extract(device);
    if (!value) continue;
    ((*then).*gauges)[device] = value.mapped();
    // Samples are not evenly spaced, so the point before may have been passed over.
    if (then != pending_.begin()) ((*std::prev(then)).*gauges).try_emplace(device, value.mapped());
  }
}

std::vector<TimelinePoint> Timeline::points() const {
  Timeline all = *this;
  for (const TimelinePoint& point : pending_) all.Commit(point);
  return all.points_;
}

void Timeline::Commit(TimelinePoint point) {
  if (samples_in_last_ < samples_per_point_) {
    Blend(points_.back(), point, 1.0 / static_cast<double>(++samples_in_last_));
    return;
  }
  if (points_.size() == kMaxPoints) {
    std::vector<TimelinePoint> halved;
    for (size_t i = 0; i < kMaxPoints; i += 2) {
      Blend(halved.emplace_back(std::move(points_[i])), points_[i + 1], 0.5);
    }
    points_ = std::move(halved);
    samples_per_point_ *= 2;
  }
  points_.push_back(std::move(point));
  samples_in_last_ = 1;
}

}  // namespace accelstat
