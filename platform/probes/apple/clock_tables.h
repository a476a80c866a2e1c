// The frequencies of the GPU's and the CPU clusters' states, which the power manager lists.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat::apple {

// In hertz and in the table's own order, without a first state that is off. Empty for a table that
// holds something else.
std::vector<double> ParseClockTable(std::string_view bytes);

// The tables' numbers from `acc-clusters`, the slowest tier first.
std::vector<int> ParseClusterTables(std::string_view bytes);

class ClockTables {
 public:
  // Reads them once. A failure is tried again now and then.
  absl::Status Load(Os& os);

  const std::vector<double>& gpu() const { return gpu_; }

  // For a channel such as PCPU1 or DIE_1_ECPU. Empty if it has none.
  std::vector<double> OfCluster(std::string_view name) const;

 private:
  RateLimiter trying_{absl::Minutes(5)};
  absl::Status status_ = absl::UnknownError("not yet read");
  std::vector<double> gpu_;
  std::vector<int> tiers_;
  std::map<int, std::vector<double>> cpu_;
};

}  // namespace accelstat::apple
