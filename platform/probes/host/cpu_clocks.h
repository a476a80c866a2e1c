// The CPUs' frequencies, from cpufreq.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

// A cluster is the CPUs of one policy. Where each CPU has a policy of its own, as on x86, it is
// those with the same top speed. Its name lists its CPUs: `0-3,8`.
class CpuClocks {
 public:
  // The mean frequency of each cluster, in hertz.
  absl::StatusOr<Gauges> Read(Os& os);

 private:
  struct Policy {
    std::string path;
    std::string cluster;
    std::optional<double> hertz;
  };
  absl::Status Find(Os& os);

  RateLimiter finding_{absl::Seconds(30)};
  absl::Status found_;
  std::vector<Policy> policies_;
  size_t next_ = 0;
};

}  // namespace accelstat
