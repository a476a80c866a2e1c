// Reads DRAM traffic from the memory controllers of Intel's desktop and laptop processors.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

class DramTraffic {
 public:
  // Fills in the traffic of all controllers or of none, because a partial sum would be wrong.
  Source Read(Os& os, HostReading& host);

 private:
  absl::Status Open(Os& os);
  absl::Status ReadOpened(Os& os, HostReading& host);

  RateLimiter retry_{absl::Seconds(30)};
  absl::Status status_;
  std::string advice_;
  int open_count_ = 0;
  std::vector<std::unique_ptr<PerfGroup>> controllers_;
};

}  // namespace accelstat
