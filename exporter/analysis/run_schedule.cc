#include "exporter/analysis/run_schedule.h"

#include <algorithm>
#include <utility>

namespace accelstat {
namespace {

// Probes share a process scan for 50 ms, and the first sample after the exit needs a fresh scan.
constexpr std::chrono::milliseconds kAfterExitDelay(60);

}  // namespace

RunSchedule::RunSchedule(absl::Duration interval, const Snapshot& first, Time now)
    : interval_(interval), first_(now), last_(now) {
  builder_.Add(first, {.in_baseline = true});
}

std::optional<RunSchedule::Time> RunSchedule::DueInBaseline(absl::Duration length) const {
  if (builder_.observation().devices().empty() || absl::FromChrono(last_ - first_) >= length) {
    return std::nullopt;
  }
  return Due();
}

std::optional<RunSchedule::Time> RunSchedule::DueAfterExit(Time exited) {
  if (last_ < exited + kAfterExitDelay) return exited + kAfterExitDelay;
  if (!settled_) {
    const double wait = builder_.SettleSeconds(absl::ToDoubleSeconds(interval_));
    settled_ = exited + absl::ToChronoNanoseconds(absl::Seconds(wait));
  }
  if (last_ >= *settled_) return std::nullopt;
  return std::min(Due(), *settled_);
}

void RunSchedule::StartCommand(Time time) {
  baseline_end_ = last_;
  builder_.phases().Start(builder_.observation(),
                          std::chrono::duration<double>(time - baseline_end_).count());
}

void RunSchedule::Mark(const PhaseMark& mark) {
  builder_.phases().Mark(mark.name, mark.count,
                         std::chrono::duration<double>(mark.time - baseline_end_).count());
}

void RunSchedule::Add(const Snapshot& snapshot, Time time, bool in_baseline) {
  const std::chrono::duration<double> step = time - std::exchange(last_, time);
  builder_.Add(snapshot, {step.count(), in_baseline});
}

}  // namespace accelstat
