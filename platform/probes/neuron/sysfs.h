// Reads the Neuron driver's sysfs. No file is kept open, or written: a write resets a counter.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/probes/neuron/chips.h"
#include "util/rate_limiter.h"

namespace accelstat::neuron {

struct SysfsDevice {
  std::string folder;
  std::string name;
  int physical_cores = 0;
  RateLimiter describe_limiter{absl::Minutes(1)};
  RateLimiter ecc_limiter{absl::Seconds(5)};
  std::map<std::string, Count> ecc;
  absl::Status ecc_status;
  std::map<std::string, bool> unhealthy;  // Every component seen so far, as healthy.
};

class Sysfs {
 public:
  // Lists the devices. Call before Read(). Returns NotFound if the driver has no device.
  absl::Status Find(Os& os);

  // Returns the device count, the model and the logical core count that the node's settings imply.
  Topology GuessTopology() const;

  // Adds to `devices`, by number. Busy time is read only if `cores_per_device` is given.
  void Read(Os& os, std::optional<int> cores_per_device, std::map<int, DeviceReading>& devices,
            std::vector<Source>& sources);

 private:
  absl::Status ReadBusyTime(Os& os, const SysfsDevice& device, int number, int cores,
                            DeviceReading& reading) const;

  std::map<int, SysfsDevice> devices_;
  std::string driver_version_;
  int cores_per_logical_ = 2;  // Applies only to chips that can pair their cores.
  // Incremented while the monitor provides busy time, so that this time is not counted twice.
  uint64_t busy_epoch_ = 0;
};

}  // namespace accelstat::neuron
