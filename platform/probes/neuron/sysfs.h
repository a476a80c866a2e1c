// What the Neuron driver tells in sysfs. No file is held open, and none is written: a write would
// zero a counter.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "platform/probes/neuron/chips.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat::neuron {

class Sysfs {
 public:
  // Call before Read(). NotFound if the driver has no device.
  absl::Status Find(Os& os);

  // The number of devices and the model, and the logical cores as the node's settings make them.
  Topology GuessTopology() const;

  // Adds to `devices`, by number. Busy time is read only if `cores_per_device` is given.
  void Read(Os& os, std::optional<int> cores_per_device, std::map<int, DeviceReading>& devices,
            std::vector<Source>& sources);

 private:
  struct Device {
    std::string folder;
    std::string name;
    int physical_cores = 0;
    RateLimiter describing{absl::Minutes(1)};
    RateLimiter asking_firmware{absl::Seconds(5)};
    std::map<std::string, Count> ecc;
    absl::Status ecc_status;
    std::map<std::string, bool> unhealthy;  // Every part that has been, or may be.
  };

  static absl::Status ReadMemory(Os& os, const Device& device, DeviceReading& reading);
  static absl::Status ReadPower(Os& os, const Device& device, DeviceReading& reading);
  static absl::Status ReadEcc(Os& os, Device& device, DeviceReading& reading);
  static absl::Status ReadHealth(Os& os, Device& device, DeviceReading& reading);
  absl::Status ReadBusy(Os& os, const Device& device, int number, int cores,
                        DeviceReading& reading) const;

  std::map<int, Device> devices_;
  std::string driver_version_;
  int cores_per_logical_ = 2;  // Where a chip can pair its cores.
  // Changes when the monitor has covered a stretch, which these counts must not add again.
  uint64_t busy_epoch_ = 0;
};

}  // namespace accelstat::neuron
