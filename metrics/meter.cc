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
