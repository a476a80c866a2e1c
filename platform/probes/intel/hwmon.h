// The sensors of a discrete Intel GPU. Reading one wakes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"

namespace accelstat {

class GpuHwmon {
 public:
  // NotFound for an integrated GPU, which has none.
  static absl::StatusOr<GpuHwmon> Find(Os& os, const DrmDevice& device);

  // Each fills in what it can, and returns the worst failure.
  absl::Status ReadEnergy(Os& os, DeviceReading& device) const;
  absl::Status ReadPowerLimits(Os& os, DeviceReading& device) const;
  absl::Status ReadTemperatures(Os& os, DeviceReading& device) const;
  absl::Status ReadFans(Os& os, DeviceReading& device) const;

 private:
  struct Sensor {
    std::string label;  // Its file's own name, such as fan1, where it has none.
    std::string path;
  };
  // The card's come before the package's, which is part of the card.
  std::vector<Sensor> FindSensors(Os& os, std::string_view kind, std::string_view suffix) const;
  absl::Status NoSensor(std::string_view kind) const;

  std::string folder_;
  std::vector<Sensor> energy_;
  std::vector<Sensor> limits_;
  std::vector<Sensor> critical_;
  std::vector<Sensor> temperatures_;
  std::vector<Sensor> fans_;
};

}  // namespace accelstat
