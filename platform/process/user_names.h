// Looks up user names in /etc/passwd under --rootfs. A lookup through libc would use the wrong file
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
  // Returns the name of a process's real user, else the uid, else an empty string.
  std::string OfProcess(Os& os, const std::string& process_folder);

 private:
  RateLimiter expiry_{absl::Minutes(5)};
  std::map<uint32_t, std::string> names_;
};

}  // namespace accelstat
