// Queries an Intel GPU's driver for its VRAM, which sysfs does not show.
#pragma once

#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"

namespace accelstat {

// Wakes the GPU, and keeps its node open only during the call. The total is 0 for a GPU without
// VRAM. The used bytes are unknown without CAP_PERFMON.
absl::StatusOr<Memory> QueryVram(Os& os, const DrmDevice& device);

}  // namespace accelstat
