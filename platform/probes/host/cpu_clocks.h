// Reads the CPUs' frequencies from cpufreq.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

// A cluster is the CPUs of one cpufreq policy. If each CPU has its own policy, as on x86, a cluster
// is the CPUs with the same maximum frequency. A cluster is named after its CPUs: `0-3,8`.
class CpuClocks {
 public:
  // Returns the mean frequency of each cluster, in hertz.
  absl::StatusOr<Gauges> Read(Os& os);

 private:
  struct Policy {
    std::string path;
    std::string cluster;
    std::optional<double> hertz;
  };
  absl::Status Discover(Os& os);

  RateLimiter discovery_{absl::Seconds(30)};
  absl::Status found_;
  std::vector<Policy> policies_;
  size_t next_ = 0;
};

}  // namespace accelstat
