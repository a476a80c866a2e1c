// Finds how busy the busiest thread of a process is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "platform/os/os.h"

namespace accelstat {

class ThreadLoad {
 public:
  // Returns the load, where 1 is a whole CPU. Reads at most twice a second, since the kernel counts
  // in ticks of 10 ms. `folder` is the process's folder in /proc.
  std::optional<double> Busiest(Os& os, const std::string& folder);

  // The same for a process that has not run since the last call of either method. It reads only if
  // the process ran after the last read.
  std::optional<double> BusiestWhileIdle(Os& os, const std::string& folder);

 private:
  std::map<int, uint64_t> ticks_;  // By thread.
  std::optional<Instant> time_;
  std::optional<double> busiest_;
  bool ran_since_read_ = true;
};

}  // namespace accelstat
