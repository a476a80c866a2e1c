#include "metrics/meter.h"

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

std::vector<Count> RateIntegrator::Add(std::optional<double> per_second, Instant now) {
  const Instant last = last_.value_or(now);
  last_ = per_second ? std::optional(now) : std::nullopt;
  if (!per_second) return {};
  if (!sum_) sum_ = Summed{.since = now};
  sum_->total += *per_second * absl::ToDoubleSeconds(now - last);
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
