// The traffic to and from system memory, from the memory controllers of Intel's client processors.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat {

class DramTraffic {
 public:
  // Fills in the traffic of all controllers or of none: a part would be a wrong number.
  Source Read(Os& os, HostReading& host);

 private:
  absl::Status Open(Os& os);
  absl::Status ReadOpened(Os& os, HostReading& host);

  RateLimiter opening_{absl::Seconds(30)};
  absl::Status status_;
  std::string cure_;
  int openings_ = 0;
  std::vector<std::unique_ptr<PerfGroup>> controllers_;
};

}  // namespace accelstat
