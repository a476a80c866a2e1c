// Asks an Intel GPU's driver about its own memory, which sysfs does not tell.
#pragma once

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"

namespace accelstat {

// Wakes the GPU, and holds its node only for the call. Without any VRAM the total is 0. What is
// used is unknown to a caller without CAP_PERFMON.
absl::StatusOr<Memory> QueryVram(Os& os, const DrmDevice& device);

}  // namespace accelstat
