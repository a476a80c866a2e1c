// For how long the Neural Engine is powered.
#pragma once

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/os/os.h"

namespace accelstat::apple {

inline constexpr char kAneClass[] = "H11ANEIn";

class AneAwake {
 public:
  // Fills `device.awake` from the best signal that this chip has. Returns what that is.
  absl::StatusOr<std::string_view> Read(Os& os, DeviceReading& device);

 private:
  bool ReadPowerState(Os& os, DeviceReading& device);

  LoadIntegrator powered_;
};

}  // namespace accelstat::apple
