#include "exporter/analysis/evidence.h"

#include <algorithm>

namespace accelstat {
namespace {

// A load that is sampled once a second can miss a run shorter than this.
constexpr double kShortestSampledSeconds = 2;

// The share of their time by which the sum over other processes may differ from the device's count.
constexpr double kOthersError = 0.05;

// A neighbour can add this share of the run without any sign of it, as a compositor does when the
// command prints.
constexpr double kNeighbourNoise = 0.02;

// A neighbour whose CPU time rises by this share of the run may have started to work.
constexpr double kNeighbourCpuShare = 0.03;

bool IsUntimed(const Holder& holder) { return holder.untimed_seconds > 0.1 * holder.held_seconds; }

double BusiestModelSeconds(const std::map<EngineId, double>& engine_seconds) {
  double most = 0;
  for (const auto& [id, seconds] : engine_seconds) {
    if (id.RunsModels()) most = std::max(most, seconds);
  }
  return most;
}

RunEvidence DeviceTotals(const DeviceObservation& seen) {
  RunEvidence found{seen.last.accounting, {.seconds = seen.seen_seconds}};
  found.accounting.users_hidden = seen.users_hidden;
  found.accounting.busy_misses_work = seen.busy_missed_work;
  Evidence& evidence = found.evidence;
  evidence.counted_seconds = seen.counted.total();
  if (IsKnown(seen.unattributed, seen)) evidence.unattributed_seconds = seen.unattributed.total();
  if (IsKnown(seen.awake, seen)) evidence.awake_seconds = seen.awake.total();
  if (HasEnergy(seen)) evidence.joules = seen.energy.total();
  if (IsKnown(seen.interrupts, seen)) evidence.interrupts = seen.interrupts.total();
  return found;
}

void AddNeighbour(const Holder& holder, const RunContext& run, RunEvidence& found) {
  Evidence& evidence = found.evidence;
  evidence.others_seconds += holder.busy.total();
  evidence.has_uncounted_holder = evidence.has_uncounted_holder || holder.uncounted;
  const bool untimed = IsUntimed(holder) || holder.uncounted || holder.stalled_seconds > 0;
  if (!untimed) return;
  evidence.has_untimed_neighbour = true;
  // The baseline covers a neighbour only if the neighbour was there, and carries on as it was.
  if (!run.has_baseline || !holder.held_in_baseline ||
      holder.cpu.AboveBaselineOrZero().IsSignificant(kNeighbourCpuShare * evidence.seconds)) {
    evidence.contested = true;
    found.rival = holder.name;
  }
}

// Returns the rise of the time that is attributed to the command's app and to services.
Increase AddHolders(const DeviceObservation& seen, const RunContext& run, RunEvidence& found) {
  Evidence& evidence = found.evidence;
  Increase shared;
  bool any_untimed = false;
  double held_seconds = 0;
  double most_shared = 0;
  std::map<EngineId, double> own_seconds;
  for (const auto& [key, holder] : seen.holders) {
    if (holder.own) {
      evidence.holds = true;
      evidence.uncounted = evidence.uncounted || holder.uncounted;
      evidence.own_executions += holder.executions;
      any_untimed = any_untimed || IsUntimed(holder);
      held_seconds = std::max(held_seconds, holder.held_seconds);
      found.stalled_seconds = std::max(found.stalled_seconds, holder.stalled_seconds);
      for (const auto& [id, seconds] : holder.engine_seconds) own_seconds[id] += seconds;
    } else if (holder.shared) {
      evidence.shared_seconds += holder.busy.total();
      const Increase rise = holder.busy.AboveBaselineOrZero();
      shared += rise;
      if (found.service.empty() || rise.amount > most_shared) found.service = holder.name;
      most_shared = std::max(most_shared, rise.amount);
      NoteService(/*timed=*/!IsUntimed(holder), found.accounting);
    } else {
      AddNeighbour(holder, run, found);
    }
  }
  evidence.held_seconds = held_seconds;
  evidence.timed = evidence.holds && !any_untimed;
  evidence.own_seconds = BusiestModelSeconds(own_seconds);
  evidence.stalled = found.stalled_seconds > 0;
  if (evidence.awake_seconds && !found.accounting.awake_misses_work) {
    const double unexplained = std::max(*evidence.awake_seconds - evidence.own_seconds, 0.0);
    found.stalled_seconds = std::min(found.stalled_seconds, unexplained);
  }
  // A sum over clients loses the work of a client that few samples saw.
  evidence.too_brief =
      evidence.holds && !evidence.unattributed_seconds && held_seconds < 3 * run.interval_seconds;
  return shared;
}

void AddRises(const DeviceObservation& seen, const RunContext& run, const Increase& shared,
              RunEvidence& found) {
  Evidence& evidence = found.evidence;
  // Without a baseline, a figure is the command's only if no other process can have caused it. A
  // counter that a probe lists only once it has moved has no baseline either.
  const bool alone = evidence.holds && !evidence.has_untimed_neighbour && !seen.users_hidden;
  const auto increase = [&](const BaselinedCounter& counter) {
    if (const std::optional<Increase> rise = counter.AboveBaseline()) return *rise;
    return alone ? counter.AboveBaselineOrZero() : Increase();
  };
  const auto amount = [](const Increase& rise) { return rise.IsSignificant(0) ? rise.amount : 0; };

  Increase& busy = found.busy_increase = increase(seen.unattributed);
  if (alone && run.attached && !run.has_baseline) busy.amount += seen.unattributed.unreported();
  busy += shared;
  busy.spread += kOthersError * evidence.others_seconds;
  // If the command's time is counted, a neighbour's late count is the likelier cause of a rise.
  if (evidence.timed) busy.spread += evidence.others_seconds + kNeighbourNoise * evidence.seconds;
  if (evidence.has_untimed_neighbour) busy.spread += kNeighbourNoise * evidence.seconds;
  found.awake_increase = increase(seen.awake);
  evidence.rises = {.busy_seconds = amount(busy),
                    .awake_seconds = amount(found.awake_increase),
                    .interrupts = amount(increase(seen.interrupts)),
                    .counted_seconds = seen.counted.AboveBaselineOrZero().amount};
  // A device that never sleeps, and one that draws power while idle, need a real baseline.
  if (!run.has_baseline && seen.awake.total() >= 0.98 * seen.awake.seconds() && !evidence.stalled) {
    evidence.rises.awake_seconds = 0;
  }
  if (HasEnergy(seen))
    evidence.rises.joules = amount(seen.energy.AboveBaseline().value_or(Increase()));
}

}  // namespace

bool HasSampledLoad(const Device& device) {
  return std::any_of(device.engines.begin(), device.engines.end(),
                     [](const Engine& engine) { return engine.basis == Basis::kSampled; });
}

bool IsKnown(const BaselinedCounter& counter, const DeviceObservation& seen) {
  return counter.seconds() > 0 && counter.seconds() >= 0.9 * seen.seen_seconds;
}

bool HasEnergy(const DeviceObservation& seen) {
  return IsKnown(seen.energy, seen) && !seen.energy_stalled;
}

RunEvidence GatherEvidence(const DeviceObservation& seen, const RunContext& run) {
  RunEvidence found = DeviceTotals(seen);
  Evidence& evidence = found.evidence;
  AddRises(seen, run, AddHolders(seen, run, found), found);
  evidence.unreadable = !run.blind_spot.empty();
  const bool may_use = evidence.holds || evidence.unreadable || found.accounting.users_hidden;
  evidence.too_brief =
      evidence.too_brief || !run.seen || run.wall_seconds < 3 * run.interval_seconds ||
      seen.seen_seconds < 0.9 * run.wall_seconds ||
      (may_use && HasSampledLoad(seen.last) && run.wall_seconds < kShortestSampledSeconds);
  return found;
}

RunEvidence GatherDeviceEvidence(const DeviceObservation& seen) {
  RunEvidence found = DeviceTotals(seen);
  Evidence& evidence = found.evidence;
  const bool has_load = !seen.last.engines.empty() || seen.last.utilization_ratio;
  evidence.holds = true;
  evidence.timed = has_load && !found.accounting.busy_misses_work;
  evidence.unreadable = seen.incomplete_seconds > 0.1 * seen.seen_seconds;
  evidence.too_brief = seen.seen_seconds == 0;
  evidence.own_seconds = BusiestModelSeconds(seen.engine_seconds);
  if (evidence.unattributed_seconds) evidence.unattributed_seconds = 0;
  return found;
}

}  // namespace accelstat
