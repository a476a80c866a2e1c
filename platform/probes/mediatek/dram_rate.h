// The data rate that the DRAM is clocked at. No counter of its traffic is known.
#pragma once

#include <string>
#include <vector>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {

class DramRate {
 public:
  // Adds the host's figure and its source to `out`.
  void Read(Os& os, Readings& out);

 private:
  struct File {
    std::string path;
    std::optional<double> (*parse)(std::string_view);
  };

  void Find(Os& os);

  RateLimiter finding_{absl::Minutes(5)};
  std::vector<File> files_;  // Best first.
  absl::Status why_none_;
};

}  // namespace accelstat::mediatek
