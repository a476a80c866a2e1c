// Reads the hwmon sensors of a discrete Intel GPU. Reading a sensor wakes the GPU.
#pragma once

#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/sensors.h"

namespace accelstat {

class GpuHwmon {
 public:
  // Returns NotFound for an integrated GPU, which has no sensors.
  static absl::StatusOr<GpuHwmon> Find(Os& os, const DrmDevice& device);

  // Each method fills in what it can, and returns the worst error.
  absl::Status ReadEnergy(Os& os, DeviceReading& device) const;
  absl::Status ReadPowerLimits(Os& os, DeviceReading& device) const;
  absl::Status ReadTemperatures(Os& os, DeviceReading& device) const;
  absl::Status ReadFans(Os& os, DeviceReading& device) const;

 private:
  absl::Status NoSensor(std::string_view kind) const;

  std::string folder_;
  std::vector<Sensor> energy_;
  std::vector<Sensor> limits_;
  std::vector<Sensor> critical_;
  std::vector<Sensor> temperatures_;
  std::vector<Sensor> fans_;
};

}  // namespace accelstat
