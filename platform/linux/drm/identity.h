// What every probe of a DRM device says about which device it is.
#pragma once

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"

namespace accelstat {

// A reading with only the device's names filled in. Slow: keep the result.
DeviceReading Identity(Os& os, const DrmDevice& device);

}  // namespace accelstat
