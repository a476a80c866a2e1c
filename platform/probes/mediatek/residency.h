// For how long a device is powered. Reading it needs no root and wakes nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/meter.h"
#include "platform/os/os.h"

namespace accelstat::mediatek {

class Residency {
 public:
  struct Reading {
    Count awake;
    std::string source;
    bool powered = true;         // Now, or it cannot be told.
    uint64_t milliseconds = 0;   // The source's own count.
    bool slept_through = false;  // It has been off since the last reading.
    bool proven = false;         // The count is known to follow the power.
  };

  // Unless `tracked`, a count is believed only once it has been seen to move: a driver that
  // switches the power by other means leaves it standing.
  Residency(bool tracked, absl::Duration interval) : tracked_(tracked), interval_(interval) {}

  // Tries the runtime PM of `devices`, which are folders, and then the folder of a wakeup source.
  absl::StatusOr<Reading> Read(Os& os, const std::vector<std::string>& devices,
                               const std::string& wakeup = "");

 private:
  bool tracked_;
  absl::Duration interval_;
  std::optional<Meter> meter_;
  std::optional<Reading> last_;
  Instant last_time_;
};

}  // namespace accelstat::mediatek
