// Limits work that need not be done in every sample.
#pragma once

#include "absl/time/time.h"

namespace accelstat {

class RateLimiter {
 public:
  explicit RateLimiter(absl::Duration period) : period_(period) {}

  // Returns true on the first call, and then once per period. `now` is on a monotonic clock.
  bool Due(absl::Duration now) {
    if (now < next_) return false;
    next_ = now + period_;
    return true;
  }

 private:
  absl::Duration period_;
  absl::Duration next_ = -absl::InfiniteDuration();
};

}  // namespace accelstat
