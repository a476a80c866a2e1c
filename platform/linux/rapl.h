// Reads the RAPL energy counters of x86 CPUs from powercap.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

inline constexpr Advice kRaplAdvice = {
    .gives = "RAPL",
    .if_absent =
        "RAPL needs an x86 CPU outside a virtual machine. Try: sudo modprobe intel_rapl_msr",
    .if_denied =
        "Run as root: sudo accelstat. In a container, mount the host's /sys under --rootfs."};

class Rapl {
 public:
  // Returns a count for each zone of `domain`: package, core, uncore or dram. Fails if any zone
  // cannot be read, because a partial sum would be wrong.
  absl::StatusOr<std::vector<Count>> Read(Os& os, std::string_view domain);

 private:
  struct Zone {
    std::string folder;
    std::string name;
    uint64_t modulus = 0;
  };
  absl::Status Discover(Os& os);

  RateLimiter discovery_{absl::Seconds(30)};
  absl::Status found_;
  std::vector<Zone> zones_;
};

}  // namespace accelstat
