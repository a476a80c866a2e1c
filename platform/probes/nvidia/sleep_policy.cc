#include "platform/probes/nvidia/sleep_policy.h"

#include <algorithm>

namespace accelstat::nvidia {
namespace {

// Several of the driver's checks for idleness.
constexpr absl::Duration kRest = absl::Seconds(20);

constexpr absl::Duration kLongestPatience = absl::Minutes(10);

}  // namespace

bool SleepPolicy::MayQuery(Instant now, bool stirred) {
  // A GPU that stays awake through a rest may be unable to sleep, as one with a display is. Each
  // rest costs its figures and a new start of NVML, so further rests become rarer.
  const bool rested_in_vain = resting_since_ && now - *resting_since_ >= kRest;
  if (rested_in_vain) patience_ = std::min(2 * patience_, kLongestPatience);
  if (stirred || !quiet_since_ || rested_in_vain) {
    quiet_since_ = now;
    resting_since_.reset();
  }
  if (!resting_since_ && now - *quiet_since_ >= patience_) resting_since_ = now;
  return !resting_since_;
}

}  // namespace accelstat::nvidia
