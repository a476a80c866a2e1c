// Reads the events that throttle the ANE's clock.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "metrics/readings.h"
#include "platform/os/os.h"

namespace accelstat::apple {

class AneThrottling {
 public:
  // Sets `device.throttled` for the time since the last call. The first call sets nothing.
  absl::Status Read(Os& os, DeviceReading& device);

 private:
  std::map<size_t, Count> last_;  // By the channel's position, since names can repeat.
};

}  // namespace accelstat::apple
