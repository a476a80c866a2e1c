#include "metrics/doubt_tracker.h"

#include <algorithm>

#include "absl/algorithm/container.h"

namespace accelstat {
namespace {

// The rules need a scrape at least once a minute. A group keeps a doubt for as long, so that a
// scrape sees it even if other clients have taken samples in between.
constexpr absl::Duration kDoubtHeldFor = absl::Minutes(1);

std::optional<double> Gain(std::optional<double> before, std::optional<double> after) {
  if (!before || !after) return std::nullopt;
  return *after - *before;
}

double ModelRatio(const DeviceUse& use) {
  double sum = 0;
  for (const EngineUse& engine : use.engines) {
    if (engine.id.RunsModels()) sum += engine.busy_ratio.value_or(0);
  }
  return sum;
}

// Estimates the time of a process since `start`. Only whether there was any must be exact.
double SecondsSince(const DeviceUse& use, Instant start, double seconds) {
  return std::max(ModelRatio(use) * seconds, use.last_worked > start ? kMinWorkSeconds : 0);
}

// Returns what the app of `process` and the services did on a device.
double SharedSeconds(const Process& process, const std::vector<const Process*>& sharers,
                     const std::string& device, Instant start, double seconds) {
  double sum = 0;
  for (const Process* other : sharers) {
    const DeviceUse* const use = FindUse(*other, device);
    if (use != nullptr && other != &process &&
        (other->service || absl::c_linear_search(other->members, process.pid))) {
      sum += SecondsSince(*use, start, seconds);
    }
  }
  return sum;
}

// Returns whether the parts that run models were mostly asleep during the span of `history`.
bool MostlySlept(const auto& history) {
  if (history.size() < 2 || history.back().awake_seconds.empty()) return false;
  const auto& before = history.front();
  const double seconds = absl::ToDoubleSeconds(history.back().time - before.time);
  return absl::c_all_of(history.back().awake_seconds, [&](const auto& part) {
    return before.awake_seconds.contains(part.first) &&
           part.second - before.awake_seconds.at(part.first) < seconds / 2;
  });
}

void ClearZeroRatios(Process& process, const std::string& device) {
  for (DeviceUse& use : process.devices) {
    if (use.device != device) continue;
    for (EngineUse& engine : use.engines) {
      if (engine.id.RunsModels() && engine.busy_ratio == 0) engine.busy_ratio.reset();
    }
  }
}

}  // namespace

DoubtTracker::Totals DoubtTracker::TotalsOf(const Device& device, Instant now) {
  Totals totals{.time = now, .attributed_seconds = device.attributed_seconds};
  if (HasOwnBusyTime(device)) {
    totals.unattributed_seconds = -device.attributed_seconds;
    for (const Engine& engine : device.engines) {
      if (AddsToModelTime(engine.id, device)) *totals.unattributed_seconds += engine.busy_seconds;
    }
  }
  for (const Awake& awake : device.awake) {
    if (RunsModels(awake, device)) totals.awake_seconds[awake.part] = awake.seconds;
  }
  if (!IsEnergyStalled(device)) totals.joules = device.energy_joules;
  if (device.interrupts) totals.interrupts = device.interrupts->total;
  return totals;
}

Evidence DoubtTracker::DeviceEvidence(const Device& device, const Timing& timing, Instant now) {
  // A source that is read rarely must have been read within the span.
  const absl::Duration delay = absl::Seconds(device.accounting.delay_seconds);
  const absl::Duration span = 0.95 * std::max(timing.interval, 2 * delay);
  std::deque<Totals>& history = history_[device.name];
  history.push_back(TotalsOf(device, now));
  while (history.size() > 2 && now - history[1].time >= span) history.pop_front();
  const Totals& before = history.front();
  const Totals& after = history.back();

  Evidence evidence{.seconds = absl::ToDoubleSeconds(now - before.time)};
  if (now == before.time) return evidence;
  evidence.others_seconds = after.attributed_seconds - before.attributed_seconds;
  if (now - before.time >= 0.95 * delay) {
    evidence.unattributed_seconds = Gain(before.unattributed_seconds, after.unattributed_seconds);
  }
  for (const auto& [part, seconds] : after.awake_seconds) {
    if (!before.awake_seconds.contains(part)) continue;
    evidence.awake_seconds =
        std::max(evidence.awake_seconds.value_or(0), seconds - before.awake_seconds.at(part));
  }
  evidence.joules = Gain(before.joules, after.joules);
  evidence.interrupts = Gain(before.interrupts, after.interrupts);
  return evidence;
}

void DoubtTracker::Update(Snapshot& snapshot, const Timing& timing, Instant now) {
  std::vector<const Process*> sharers;
  for (const Process& process : snapshot.processes) {
    if (process.service || !process.members.empty()) sharers.push_back(&process);
  }
  for (const Device& device : snapshot.devices) {
    if (!RunsModels(device)) continue;
    const bool had_slept = MostlySlept(history_[device.name]);
    Evidence of_device = DeviceEvidence(device, timing, now);
    of_device.has_uncounted_holder = absl::c_any_of(snapshot.processes, [&](const Process& one) {
      const DeviceUse* const use = FindUse(one, device.name);
      return use != nullptr && use->attached && use->uncounted;
    });
    Accounting accounting = device.accounting;
    for (const Process* sharer : sharers) {
      const DeviceUse* const use = FindUse(*sharer, device.name);
      if (sharer->service && use != nullptr && use->attached) NoteService(use->timed, accounting);
    }
    const Instant start = history_[device.name].front().time;
    for (Process& process : snapshot.processes) {
      Evidence evidence = of_device;
      evidence.unreadable = process.unreadable;
      evidence.shared_seconds =
          SharedSeconds(process, sharers, device.name, start, evidence.seconds);
      if (const DeviceUse* const use = FindUse(process, device.name)) {
        evidence.holds = use->attached || use->last_attached >= start;
        evidence.held_seconds = std::max(absl::ToDoubleSeconds(now - use->first_attached), 0.0);
        evidence.timed = use->timed;
        // A count that moves in regular steps gives a ratio, and catches up in time.
        evidence.stalled = use->stalled && ModelRatio(*use) == 0;
        evidence.uncounted = use->uncounted;
        evidence.own_seconds = SecondsSince(*use, start, evidence.seconds);
        evidence.others_seconds = std::max(evidence.others_seconds - evidence.own_seconds, 0.0);
      }
      const std::optional<Doubt> doubt = Decide(accounting, evidence).doubt;
      if (!doubt) continue;
      process.busy_unknown[device.name] = *doubt;
      ClearZeroRatios(process, device.name);
      // The first sample spans no time, so its doubts are about nothing that happened.
      if (evidence.seconds == 0) continue;
      // A device that has just resumed seems awake throughout, so each burst of a neighbour would
      // renew this doubt. If the count has stalled, the next sample shows that too.
      if (doubt == Doubt::kLate && had_slept) continue;
      // A count that has just moved, but is too new to give a ratio, also waits for that sample.
      if (doubt == Doubt::kLate && evidence.own_seconds >= kMinWorkSeconds) continue;
      for (const std::optional<int> pid : {process.pid, std::optional<int>()}) {
        held_[{process.labels, pid, device.name}] = {*doubt, now};
      }
    }
  }
  UpdateGroups(snapshot, now);
}

void DoubtTracker::UpdateGroups(Snapshot& snapshot, Instant now) {
  std::erase_if(held_, [&](const auto& entry) { return now - entry.second.seen > kDoubtHeldFor; });
  for (ProcessGroup& group : snapshot.groups) {
    for (auto held = held_.lower_bound({group.labels, group.pid, ""}); held != held_.end();
         ++held) {
      const auto& [labels, pid, device] = held->first;
      if (labels != group.labels || pid != group.pid) break;
      if (group.alive) group.busy_unknown[device] = held->second.doubt;
    }
  }
}

}  // namespace accelstat
