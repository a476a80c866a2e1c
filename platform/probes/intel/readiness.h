// Answers "could a workload use this device?". Opens no device, and wakes none.
#pragma once

#include <vector>

#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"

namespace accelstat {

// `devices` are those that Intel's drivers have bound. Also finds those that they have not, and
// the kinds of guest that hide them. Slow: keep the result.
std::vector<Source> CheckReadiness(Os& os, const std::vector<DrmDevice>& devices);

}  // namespace accelstat
