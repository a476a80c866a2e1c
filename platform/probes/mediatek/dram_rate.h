// Reads the data rate at which the DRAM is clocked. No counter of DRAM traffic is known.
#pragma once

#include <vector>

#include "metrics/readings.h"
#include "platform/linux/board_files.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {

class DramRate {
 public:
  // Adds the rate and its source to `out`.
  void Read(Os& os, Readings& out);

 private:
  void Discover(Os& os);

  RateLimiter discovery_{absl::Minutes(5)};
  std::vector<NumberFile> files_;  // Best first.
  absl::Status why_none_;
};

}  // namespace accelstat::mediatek
