#include "platform/probes/mediatek/residency.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "util/status.h"

namespace accelstat::mediatek {
namespace {

absl::StatusOr<Residency::Reading> ReadRuntimePm(Os& os, const std::string& device) {
  const std::string folder = device + "/power";
  const absl::StatusOr<std::string> status = ReadWord(os, folder + "/runtime_status");
  if (!status.ok()) return status.status();
  const bool held_on = OrEmpty(ReadWord(os, folder + "/control")) == "on";
  if (held_on || *status == "unsupported" || *status == "error") {
    return absl::NotFoundError(absl::StrCat("the runtime PM of ", BaseName(device), " is ",
                                            held_on ? "held on" : *status));
  }
  if (ReadNumber(os, folder + "/runtime_suspended_time").value_or(1) == 0) {
    return absl::NotFoundError(absl::StrCat(BaseName(device), " has never been suspended"));
  }
  Residency::Reading reading{.source = folder, .powered = *status != "suspended"};
  const absl::Status read =
      Store(ReadNumber(os, folder + "/runtime_active_time"), reading.milliseconds);
  if (!read.ok()) return read;
  return reading;
}

absl::StatusOr<Residency::Reading> ReadFirstPowerCount(Os& os,
                                                       const std::vector<std::string>& devices,
                                                       const std::string& wakeup) {
  absl::Status failure;
  for (const std::string& device : devices) {
    absl::StatusOr<Residency::Reading> reading = ReadRuntimePm(os, device);
    if (reading.ok()) return reading;
    KeepWorst(failure, reading.status());
  }
  if (!wakeup.empty()) {
    const absl::StatusOr<uint64_t> held = ReadNumber(os, wakeup + "/total_time_ms");
    if (held.ok()) return Residency::Reading{.source = wakeup, .milliseconds = *held};
    KeepWorst(failure, held.status());
  }
  return failure.ok() ? absl::NotFoundError("no device of it has runtime PM") : failure;
}

}  // namespace

absl::StatusOr<Residency::Reading> Residency::Read(Os& os, const std::vector<std::string>& devices,
                                                   const std::string& wakeup) {
  absl::StatusOr<Reading> reading = ReadFirstPowerCount(os, devices, wakeup);
  const Instant now = os.Now();
  const std::optional<Reading> last = std::exchange(last_, std::nullopt);
  if (!reading.ok()) return reading;
  if (!meter_) meter_.emplace(interval_, now);

  const absl::Duration elapsed = now - std::exchange(last_time_, now);
  reading->proven = tracked_;
  if (last && last->source == reading->source) {
    const uint64_t gain = reading->milliseconds - last->milliseconds;
    // A fall is a driver that was bound anew, and wraps to more than can be true.
    const bool plausible = gain <= static_cast<uint64_t>(absl::ToInt64Milliseconds(elapsed) + 1000);
    if (plausible) meter_->Add(static_cast<double>(gain) / 1000, elapsed);
    reading->proven = last->proven || (plausible && gain > 0);
    reading->slept_through = gain == 0 && !reading->powered && !last->powered;
  }
  reading->awake = meter_->ToCount(now);
  last_ = *reading;
  if (reading->proven) return reading;
  return absl::NotFoundError(absl::StrCat(
      reading->source, " has not moved yet, and may not follow the power on this chip"));
}

}  // namespace accelstat::mediatek
