// Names users from the root's own /etc/passwd. A lookup through libc would ask the wrong machine
// in a container, could wait on the network, and does not link statically.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

class UserNames {
 public:
  // The name of the real user of a process, else its number, else nothing.
  std::string OfProcess(Os& os, const std::string& process_folder);

 private:
  RateLimiter forgetting_{absl::Minutes(5)};
  std::map<uint32_t, std::string> names_;
};

}  // namespace accelstat
