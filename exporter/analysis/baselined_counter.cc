#include "exporter/analysis/baselined_counter.h"

#include <algorithm>
#include <cmath>

namespace accelstat {
namespace {

// A short baseline cannot show how another process's load drifts, so allow for at least 10%.
constexpr double kMinDrift = 0.1;

}  // namespace

Increase& Increase::operator+=(const Increase& more) {
  amount += more.amount;
  spread += more.spread;
  return *this;
}

void BaselinedCounter::Add(Step step, double delta, std::optional<double> rate) {
  if (!step.in_baseline) {
    total_ += delta;
    seconds_ += step.seconds;
    const double speed = std::max(rate.value_or(0), 0.0);
    unreported_ = delta > 0 ? 0 : std::min(unreported_ + speed * step.seconds, speed);
    rated_total_ += rate.value_or(0) * step.seconds;
    rated_seconds_ += rate ? step.seconds : 0;
  } else if (rate) {
    ++idle_samples_;
    idle_sum_ += *rate;
    idle_squares_ += *rate * *rate;
  }
}

std::optional<Increase> BaselinedCounter::AboveBaseline() const {
  if (idle_samples_ < 2) return std::nullopt;
  if (idle_squares_ < 1e-12) return Increase{std::max(total_, 0.0)};
  const double mean = baseline_rate();
  const double deviation = std::sqrt(std::max(idle_squares_ / idle_samples_ - mean * mean, 0.0));
  // Load comes in phases, so don't assume that the noise averages out over the run.
  return Increase{std::max(rated_total_ - mean * rated_seconds_, 0.0),
                  std::max(2 * deviation, kMinDrift * mean) * seconds_};
}

Increase BaselinedCounter::AboveBaselineOrZero() const {
  return AboveBaseline().value_or(Increase{std::max(total_, 0.0)});
}

}  // namespace accelstat
