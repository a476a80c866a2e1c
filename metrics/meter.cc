#include "metrics/meter.h"

#include <utility>

namespace accelstat {

Count LoadIntegrator::Add(double ratio, Instant now) {
  nanoseconds_ += absl::ToInt64Nanoseconds((now - last_.value_or(now)) * ratio);
  last_ = now;
  return {.raw = nanoseconds_,
          .time = now,
          .rule = KernelTimeRule(1e-9),
          .id = "load",
          .epoch = epoch_};
}

double RateIntegrator::Advance(std::optional<double> per_second, Instant now) {
  const std::optional<double> before = std::exchange(last_rate_, per_second);
  const double seconds = absl::ToDoubleSeconds(now - std::exchange(last_time_, now));
  if (!before || !per_second) return 0;
  return (rule_ == Rule::kLatestReading ? *per_second : (*before + *per_second) / 2) * seconds;
}

std::vector<Count> RateIntegrator::Add(std::optional<double> per_second, Instant now) {
  const double amount = Advance(per_second, now);
  if (!per_second) return {};
  if (!sum_) sum_ = Summed{.since = now};
  sum_->total += amount;
  sum_->rate = per_second;
  return {{.time = now, .summed = sum_}};
}

void Meter::Add(double amount, absl::Duration length) {
  sum_.total += amount;
  if (length <= absl::ZeroDuration()) return sum_.rate.reset();
  covered_ += length;
  sum_.rate =
      window_.Add(covered_, sum_.total, interval_).value_or(amount / absl::ToDoubleSeconds(length));
}

void Meter::Restart() {
  window_ = RateWindow();
  window_.Add(covered_, sum_.total, interval_);
}

}  // namespace accelstat
