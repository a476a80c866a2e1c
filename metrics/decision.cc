#include "metrics/decision.h"

#include <array>

namespace accelstat {
namespace {

// A device's busy time and the sum over its clients are read at different instants, and do not
// count quite the same work. They may differ by this share of the clients' time.
constexpr double kAttributionError = 0.05;

// Work for less than this share of the time is too little to explain, or to contradict, a signal.
constexpr double kNegligibleShare = 0.01;

// Listing the devices, or loading a driver, wakes a device too. A signal shows work only if it
// rises by more than a few such wake-ups would cause.
constexpr double kMinAwakeSeconds = 0.3;
constexpr double kMinWorkJoules = 0.3;
constexpr double kMinWorkInterrupts = 10;

// A device stays awake between jobs, so counted work explains several times its own length.
constexpr double kAwakePerBusySecond = 3;

constexpr double kIdleJoules = 0.001;

// Returns the best signal that rose by more than the counted work explains.
std::optional<Signal> FindRise(const Accounting& accounting, const Evidence& evidence) {
  const Rises& rises = evidence.rises;
  if (rises.busy_seconds >= kMinWorkSeconds) return Signal::kBusyTime;
  const double noise = kMinAwakeSeconds + 2 * accounting.wake_seconds +
                       (kNegligibleShare + accounting.awake_noise_ratio) * evidence.seconds;
  if (rises.awake_seconds - kAwakePerBusySecond * rises.counted_seconds >= noise) {
    return Signal::kAwakeTime;
  }
  const bool only_woke = !accounting.awake_misses_work && evidence.awake_seconds &&
                         *evidence.awake_seconds < kMinAwakeSeconds;
  if (only_woke || evidence.counted_seconds > kNegligibleShare * evidence.seconds) {
    return std::nullopt;
  }
  if (rises.joules >= kMinWorkJoules && !accounting.holding_raises_power) return Signal::kEnergy;
  if (rises.interrupts >= kMinWorkInterrupts) return Signal::kInterrupts;
  return std::nullopt;
}

bool HasUnattributedWork(const Evidence& evidence) {
  // A subject's own count is trusted, unless the device's total is well above all the counts.
  const double slack = evidence.timed ? kNegligibleShare * evidence.seconds : kMinWorkSeconds;
  const double counted = evidence.others_seconds + evidence.shared_seconds + evidence.own_seconds;
  return evidence.unattributed_seconds >= slack + kAttributionError * counted;
}

bool ProvesAsleep(const Accounting& accounting, const Evidence& evidence) {
  return !accounting.awake_misses_work && evidence.awake_seconds &&
         *evidence.awake_seconds < kMinWorkSeconds;
}

// Returns whether a source that would have shown unattributed work showed none.
bool ProvesQuiet(const Accounting& accounting, const Evidence& evidence) {
  if (accounting.interrupt_per_job && evidence.interrupts == 0) return true;
  // Work that is not counted can overlap counted work, and then adds nothing to the device's total.
  if (evidence.uncounted && !accounting.total_engine.empty()) return false;
  if (evidence.unattributed_seconds) {
    return !accounting.busy_misses_work && !HasUnattributedWork(evidence);
  }
  if (evidence.awake_seconds && !accounting.awake_misses_work) return false;
  // Where an open device always draws power, a count that stands still has only not been read
  // again.
  if (evidence.joules) return *evidence.joules < kIdleJoules && !accounting.holding_raises_power;
  return evidence.interrupts == 0;
}

bool MayHideBehindNeighbours(const Accounting& accounting, const Evidence& evidence) {
  return evidence.holds && evidence.own_seconds < kMinWorkSeconds &&
         evidence.held_seconds < accounting.sampling_seconds &&
         evidence.others_seconds > kNegligibleShare * evidence.seconds;
}

std::optional<Doubt> FindDoubt(const Accounting& accounting, const Evidence& evidence) {
  if (evidence.shared_seconds >= kMinWorkSeconds) return Doubt::kShared;
  if (!evidence.holds && !evidence.unreadable && !accounting.users_hidden) return std::nullopt;
  const bool unattributed = HasUnattributedWork(evidence);
  if (!unattributed && MayHideBehindNeighbours(accounting, evidence)) return Doubt::kSampled;
  if (!unattributed && (ProvesAsleep(accounting, evidence) || ProvesQuiet(accounting, evidence))) {
    return std::nullopt;
  }
  if (evidence.uncounted) return Doubt::kUncounted;
  if (evidence.stalled) return Doubt::kLate;
  if (evidence.unreadable) return Doubt::kUnreadable;
  if (evidence.timed && evidence.own_seconds >= kMinWorkSeconds) return std::nullopt;
  // The subject's own count is exact, and another process explains the rest of the device's time.
  if (evidence.timed && evidence.has_uncounted_holder) return std::nullopt;
  if (unattributed) return Doubt::kUnattributed;
  if (!evidence.timed || accounting.users_hidden) return Doubt::kNoBusyTime;
  // Only awake time, or the device's total, tells a count that is stalled from one that is idle.
  const bool unchecked = !evidence.awake_seconds && !evidence.unattributed_seconds;
  return accounting.omits_running_work && unchecked ? std::optional(Doubt::kLate) : std::nullopt;
}

}  // namespace

std::string_view Name(Answer answer) {
  constexpr std::array kNames = {"yes", "no", "elsewhere", "cannot_tell"};
  static_assert(kNames.size() == static_cast<size_t>(Answer::kLast) + 1);
  return kNames[static_cast<size_t>(answer)];
}

std::string_view Name(Doubt doubt) {
  constexpr std::array kNames = {"unattributed", "shared",       "late",
                                 "uncounted",    "unreadable",   "too_brief",
                                 "conflict",     "no_busy_time", "sampled"};
  static_assert(kNames.size() == static_cast<size_t>(Doubt::kLast) + 1);
  return kNames[static_cast<size_t>(doubt)];
}

Decision Decide(const Accounting& accounting, const Evidence& evidence) {
  const std::optional<Doubt> doubt = FindDoubt(accounting, evidence);
  if (evidence.own_seconds >= kMinWorkSeconds || evidence.own_executions > 0) {
    return {Answer::kYes, doubt};
  }
  const std::optional<Signal> rise = FindRise(accounting, evidence);
  // A process that holds the device is a likelier cause than one that is not seen to hold it.
  const bool has_rival =
      evidence.contested || (evidence.has_untimed_neighbour && !evidence.holds &&
                             !accounting.users_hidden && doubt != Doubt::kShared);
  // Where the device counts busy time, a rise in a weaker signal alone is no work.
  const bool has_busy_time = evidence.unattributed_seconds && !accounting.busy_misses_work;
  if (doubt && rise && !has_rival && (rise == Signal::kBusyTime || !has_busy_time)) {
    return {Answer::kYes, doubt, rise};
  }
  if (evidence.too_brief) return {Answer::kCannotTell, Doubt::kTooBrief};
  if (doubt) return {Answer::kCannotTell, doubt};
  if (rise && !evidence.has_untimed_neighbour) return {Answer::kCannotTell, Doubt::kConflict, rise};
  return {Answer::kNo};
}

}  // namespace accelstat
