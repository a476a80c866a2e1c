// Checks whether a workload could use each device, without opening or waking any.
#pragma once

#include <vector>

#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"

namespace accelstat {

// `devices` are bound to Intel's drivers. Also reports devices without a driver, and the kinds of
// guest that hide devices. This is slow, so keep the result.
std::vector<Source> CheckReadiness(Os& os, const std::vector<DrmDevice>& devices,
                                   const std::vector<PciDevice>& pci_devices);

}  // namespace accelstat
