#include "platform/linux/runtime_pm.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"

namespace accelstat {
namespace {

absl::StatusOr<AwakeTracker::Reading> ReadActiveTime(Os& os, const std::string& device) {
  const RuntimePm power(os, device);
  const absl::StatusOr<std::string> state = power.State();
  if (!state.ok()) return state.status();
  const bool forced_on = power.IsForcedOn();
  if (forced_on || *state == "unsupported" || *state == "error") {
    return absl::NotFoundError(absl::StrCat("the runtime PM state of ", BaseName(device), " is ",
                                            forced_on ? "forced on" : *state));
  }
  if (power.SuspendedMillis().value_or(1) == 0) {
    return absl::NotFoundError(absl::StrCat(BaseName(device), " has never been suspended"));
  }
  const absl::StatusOr<uint64_t> millis = power.ActiveMillis();
  if (!millis.ok()) return millis.status();
  return AwakeTracker::Reading{
      .source = device + "/power", .powered = *state != "suspended", .milliseconds = *millis};
}

absl::StatusOr<AwakeTracker::Reading> ReadFirstPowerCounter(Os& os,
                                                            const std::vector<std::string>& devices,
                                                            const std::string& wakeup) {
  absl::Status failure;
  for (const std::string& device : devices) {
    absl::StatusOr<AwakeTracker::Reading> reading = ReadActiveTime(os, device);
    if (reading.ok()) return reading;
    KeepWorst(failure, reading.status());
  }
  if (!wakeup.empty()) {
    const absl::StatusOr<uint64_t> millis = ReadNumber(os, wakeup + "/total_time_ms");
    if (millis.ok()) return AwakeTracker::Reading{.source = wakeup, .milliseconds = *millis};
    KeepWorst(failure, millis.status());
  }
  return failure.ok() ? absl::NotFoundError("no device with runtime PM was found") : failure;
}

}  // namespace

std::optional<absl::Duration> RuntimePm::AutosuspendDelay() const {
  if (IsForcedOn()) return absl::InfiniteDuration();
  const auto millis = ParseInteger<int>(OrEmpty(ReadWord(os_, path_ + "autosuspend_delay_ms")));
  if (!millis) return std::nullopt;
  return *millis < 0 ? absl::InfiniteDuration() : absl::Milliseconds(*millis);
}

absl::StatusOr<Count> RuntimePm::AwakeTime() const {
  if (OrEmpty(State()) == "unsupported") {
    return absl::NotFoundError("runtime power management is off, so awake time is not counted");
  }
  const absl::StatusOr<uint64_t> millis = ActiveMillis();
  if (!millis.ok()) return millis.status();
  return Count{*millis, os_.Now(), DeviceTimeRule(1e-3)};
}

absl::StatusOr<AwakeTracker::Reading> AwakeTracker::Read(Os& os,
                                                         const std::vector<std::string>& devices,
                                                         const std::string& wakeup) {
  absl::StatusOr<Reading> reading = ReadFirstPowerCounter(os, devices, wakeup);
  const Instant now = os.Now();
  const std::optional<Reading> last = std::exchange(last_, std::nullopt);
  if (!reading.ok()) return reading;
  if (!meter_) meter_.emplace(interval_, now);

  const absl::Duration elapsed = now - std::exchange(last_time_, now);
  if (last && last->source == reading->source) {
    const uint64_t gain = reading->milliseconds - last->milliseconds;
    // The counter falls when the driver is bound again. The gain then wraps to a huge number.
    const bool plausible = gain <= static_cast<uint64_t>(absl::ToInt64Milliseconds(elapsed) + 1000);
    if (plausible) meter_->Add(static_cast<double>(gain) / 1000, elapsed);
    if (plausible && gain > 0) has_advanced_ = true;
  } else {
    has_advanced_ = false;
  }
  reading->awake = meter_->ToCount(now);
  last_ = *reading;
  if (has_advanced_ || absl::Milliseconds(reading->milliseconds) >= trusted_from_) return reading;
  return absl::NotFoundError(absl::StrCat("the counter in ", reading->source,
                                          " has not advanced yet, and may not work on this chip"));
}

}  // namespace accelstat
