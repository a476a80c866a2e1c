// Reads the Neuron driver's sysfs. No file is kept open, or written: a write resets a counter.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/readings.h"
#include "platform/os/os.h"
#include "platform/probes/neuron/chips.h"
#include "util/rate_limiter.h"

namespace accelstat::neuron {

// The folders that differ between driver versions.
struct SysfsLayout {
  std::string_view power;
  std::string_view ecc;
  std::string_view health;
  std::string_view core_counters;
};

struct SysfsDevice {
  std::string folder;
  SysfsLayout layout;
  std::string name;
  int physical_cores = 0;
  RateLimiter describe_limiter{absl::Minutes(1)};
  RateLimiter ecc_limiter{absl::Seconds(5)};
  std::map<std::string, Count> ecc;
  absl::Status ecc_status;
  std::map<std::string, bool> unhealthy;  // Every component seen so far, as healthy.
};

// The totals of completed model runs, by device and then by node-wide logical core.
using RunCounts = std::map<int, std::map<int, uint64_t>>;

class Sysfs {
 public:
  // Lists the devices. Call before Read(). Returns NotFound if the driver has no device.
  absl::Status Find(Os& os);

  // Returns the device count, the model and the logical core count that the node's settings imply.
  Topology GuessTopology() const;

  // Adds to `devices`, by number. Busy time, executions and their errors are added only if
  // `with_work`, because the monitor reports them too.
  RunCounts Read(Os& os, int cores_per_device, bool with_work,
                 std::map<int, DeviceReading>& devices, std::vector<Source>& sources);

 private:
  absl::Status CheckCountsAreLive(const SysfsDevice& device) const;
  absl::Status ReadExecutions(Os& os, const SysfsDevice& device, int cores,
                              const absl::StatusOr<std::vector<uint64_t>>& completed,
                              DeviceReading& reading) const;
  absl::Status ReadBusyTime(Os& os, const SysfsDevice& device, int number, int cores,
                            DeviceReading& reading) const;

  std::map<int, SysfsDevice> devices_;
  std::string driver_version_;
  int cores_per_logical_ = 2;  // Applies only to chips that can pair their cores.
  // Incremented while the monitor reports the work, so that this work is not counted twice.
  uint64_t work_epoch_ = 0;
};

}  // namespace accelstat::neuron
