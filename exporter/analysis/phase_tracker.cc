#include "exporter/analysis/phase_tracker.h"

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

// Samples that are closer together than this can share a process scan.
constexpr double kSharedScanSeconds = 0.06;

// A load that a driver samples can describe a period of up to this length.
constexpr double kSampledLoadSeconds = 1;

bool LacksFullBusyTime(const Device& device) {
  return device.engines.empty() || device.accounting.busy_misses_work;
}

// Returns for how long the command may have been running work that its count does not show yet.
double UncountedSeconds(const DeviceObservation& seen, const Snapshot& snapshot, Step step) {
  double longest = 0;
  for (const Process& process : snapshot.processes) {
    const DeviceUse* const use = process.watched ? FindUse(process, seen.last.name) : nullptr;
    if (use == nullptr || !use->attached) continue;
    const bool moves = absl::c_any_of(use->engines, [](const EngineUse& engine) {
      return engine.id.RunsModels() && engine.busy_ratio > 0;
    });
    if (moves && !use->stalled) continue;
    for (const auto& [key, holder] : seen.holders) {
      // It takes two samples to see that a count has stalled.
      if (holder.pid == process.pid)
        longest = std::max(longest, holder.stalled_seconds + 2 * step.seconds);
    }
  }
  return longest;
}

// Returns how old the oldest work can be that this sample does not show yet.
double LagSeconds(const DeviceObservation& seen, const Snapshot& snapshot, Step step) {
  const Device& device = seen.last;
  const Accounting& accounting = device.accounting;
  const bool sampled = absl::c_any_of(
      device.engines, [](const Engine& engine) { return engine.basis == Basis::kSampled; });
  const double delay = std::max(accounting.delay_seconds, sampled ? kSampledLoadSeconds : 0);
  // A rise above a baseline comes from rates, which a slow source holds for one more period.
  const bool from_rates = LacksFullBusyTime(device) || HasBusyBaseline(seen);
  double lag = step.seconds < kSharedScanSeconds ? kSharedScanSeconds : 0;
  if (delay > 0) lag += (from_rates ? 2 : 1) * (delay + step.seconds);
  // A device stays awake after its work, which matters where awake time is the evidence.
  if (LacksFullBusyTime(device)) lag += accounting.wake_seconds;
  if (accounting.omits_running_work) lag += UncountedSeconds(seen, snapshot, step);
  return lag;
}

void EndSpan(PhaseObservation& phase, double start_seconds, double end_seconds) {
  phase.end_seconds = std::max(end_seconds, start_seconds);
  phase.seconds += phase.end_seconds - start_seconds;
}

}  // namespace

bool HasBusyBaseline(const DeviceObservation& seen) {
  const auto moved = [](const BaselinedCounter& counter) {
    return std::abs(counter.baseline_rate()) > 1e-6;
  };
  return moved(seen.unattributed) || (LacksFullBusyTime(seen.last) && moved(seen.awake)) ||
         absl::c_any_of(seen.holders, [&](const auto& holder) {
           return holder.second.shared && moved(holder.second.busy);
         });
}

void PhaseTracker::Start(const Observation& baseline, double seconds) {
  baseline_ = baseline;
  phases_ = {{.name = kFirstName, .start_seconds = seconds, .spans = 1, .count = std::nullopt}};
  span_start_ = seconds;
  entered_ = -HUGE_VAL;  // The command did no work before it started.
}

void PhaseTracker::Mark(const std::string& name, std::optional<uint64_t> count, double seconds) {
  if (!baseline_) return;
  EndSpan(phases_[current_], span_start_, seconds);
  span_start_ = phases_[current_].end_seconds;

  const auto index_of = [&](const std::string& wanted) {
    const auto found = absl::c_find_if(phases_, [&](const auto& p) { return p.name == wanted; });
    return static_cast<size_t>(found - phases_.begin());
  };
  const bool fits = index_of(name) < phases_.size() || phases_.size() <= kMaxPhases;
  const std::string kept_name = fits ? name : kOverflowName;
  const size_t index = index_of(kept_name);
  if (index == phases_.size()) phases_.push_back({.name = kept_name, .start_seconds = span_start_});
  if (index != current_) entered_ = span_start_;
  current_ = index;
  PhaseObservation& phase = phases_[index];
  ++phase.spans;
  phase.count = phase.count && count ? std::optional(*phase.count + *count) : std::nullopt;
}

void PhaseTracker::Add(const Observation& whole, const Snapshot& snapshot, Step step) {
  if (!baseline_) return;
  AddCommand(whole, snapshot, step);
  for (const Device& device : snapshot.devices) AddDevice(whole, device, snapshot, step);
}

void PhaseTracker::AddCommand(const Observation& whole, const Snapshot& snapshot, Step step) {
  PhaseObservation& phase = phases_[current_];
  const double cpu_before = cpu_seconds_;
  cpu_seconds_ = TotalSeconds(whole.command().cpu);
  if (whole.command().running == 0 || entered_ > whole.seconds()) return;
  if (entered_ <= whole.seconds() - step.seconds && whole.command().cpu) {
    phase.cpu_seconds += cpu_seconds_ - cpu_before;
    phase.sampled_seconds += step.seconds;
  }
  for (const Process& process : snapshot.processes) {
    if (process.watched)
      phase.peak_resident_bytes = std::max(phase.peak_resident_bytes, process.resident_bytes);
  }
}

void PhaseTracker::AddDevice(const Observation& whole, const Device& device,
                             const Snapshot& snapshot, Step step) {
  const auto seen = absl::c_find_if(whole.devices(),
                                    [&](const auto& one) { return one.last.name == device.name; });
  if (seen == whole.devices().end()) return;
  const double now = whole.seconds();
  // This step shows work from `shown_until` on.
  double& shown_until = shown_until_.try_emplace(device.name, -HUGE_VAL).first->second;
  for (size_t i = 0; i < phases_.size(); ++i) {
    PhaseObservation& phase = phases_[i];
    if (i != current_ && phase.end_seconds <= shown_until) continue;
    if (!phase.devices.contains(device.name)) {
      const Observation empty = baseline_->PartFor(device.name);
      phase.devices.emplace(device.name, PhaseOnDevice{empty, empty});
    }
    PhaseOnDevice& part = phase.devices.at(device.name);
    part.possible.AddStepOf(whole, device, snapshot, step, part.possible.seconds() + step.seconds);
    if (i != current_ || entered_ > now) continue;
    part.own_peak_bytes = std::max(part.own_peak_bytes, WatchedBytes(device, snapshot));
    if (entered_ > shown_until) continue;
    part.certain.AddStepOf(whole, device, snapshot, step, phase.seconds + now - span_start_);
    if (whole.command().running > 0) part.certain_seconds += step.seconds;
  }
  // A late probe can hide the command's processes, whose work then shows in a later sample.
  if (whole.command().running == 0) return;
  shown_until = std::max(shown_until, now - LagSeconds(*seen, snapshot, step));
}

std::vector<PhaseObservation> PhaseTracker::Finish(double wall_seconds) const {
  if (phases_.size() < 2) return {};
  std::vector<PhaseObservation> phases = phases_;
  EndSpan(phases[current_], span_start_, phases.front().start_seconds + wall_seconds);
  return phases;
}

}  // namespace accelstat
