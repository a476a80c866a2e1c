#include "platform/meter.h"

#include "absl/strings/str_cat.h"
#include "platform/probe.h"

namespace accelstat {

Count LoadIntegrator::Add(double ratio, Instant now) {
  if (!last_) ++stretch_;
  nanoseconds_ += absl::ToInt64Nanoseconds((now - last_.value_or(now)) * ratio);
  last_ = now;
  return {nanoseconds_, now, KernelTimeRule(1e-9), absl::StrCat("load ", stretch_)};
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
