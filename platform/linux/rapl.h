// The energy counters of x86 CPUs, from powercap.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

inline constexpr Advice kRaplAdvice = {
    .gives = "RAPL",
    .if_absent =
        "Only x86 has it, and not in a virtual machine. Else try: sudo modprobe intel_rapl_msr",
    .if_denied =
        "Run as root: sudo accelstat. In a container, mount the host's /sys under --rootfs."};

class Rapl {
 public:
  // A count for each zone of `domain`: package, core, uncore or dram. Fails if any of them does,
  // because part of the sum would be a wrong number.
  absl::StatusOr<std::vector<Count>> Read(Os& os, std::string_view domain);

 private:
  struct Zone {
    std::string folder;
    std::string name;
    uint64_t modulus = 0;
  };
  absl::Status Find(Os& os);

  RateLimiter finding_{absl::Seconds(30)};
  absl::Status found_;
  std::vector<Zone> zones_;
};

}  // namespace accelstat
