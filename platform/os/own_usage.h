// What this process uses. It is read from the real system, whatever --rootfs says.
#pragma once

#include <optional>

namespace accelstat {

struct OwnUsage {
  std::optional<double> start_unix_seconds;
  std::optional<double> resident_bytes;
  std::optional<double> virtual_bytes;
  std::optional<double> open_descriptors;
};

OwnUsage ReadOwnUsage();

}  // namespace accelstat
