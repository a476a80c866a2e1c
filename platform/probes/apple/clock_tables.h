// Reads the frequencies of the GPU's and CPU clusters' states from the power manager (pmgr).
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

// Returns frequencies in hertz, in table order, omitting a leading "off" state. Returns an empty
// list if the table does not hold frequencies.
std::vector<double> ParseClockTable(std::string_view bytes);

// Returns the table numbers listed in `acc-clusters`, slowest tier first.
std::vector<int> ParseClusterTables(std::string_view bytes);

class ClockTables {
 public:
  // Reads the tables once. After a failure, retries every few minutes.
  absl::Status Load(Os& os);

  const std::vector<double>& gpu() const { return gpu_; }

  // Returns the table for a channel such as PCPU1 or DIE_1_ECPU, or an empty list.
  std::vector<double> ForCluster(std::string_view name) const;

 private:
  RateLimiter retry_limiter_{absl::Minutes(5)};
  absl::Status status_ = absl::UnknownError("not yet read");
  std::vector<double> gpu_;
  std::vector<int> tiers_;
  std::map<int, std::vector<double>> cpu_;
};

}  // namespace accelstat::apple
