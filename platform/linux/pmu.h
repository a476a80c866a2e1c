// A performance monitoring unit, as /sys/bus/event_source/devices describes it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat {

inline constexpr char kPmuFolder[] = "/sys/bus/event_source/devices";

struct Pmu {
  std::string folder;
  uint32_t type = 0;
  int cpu = 0;  // One on which its events may be opened.

  bool operator==(const Pmu&) const = default;
};

absl::StatusOr<Pmu> FindPmu(Os& os, std::string_view name);

// The config of an event in the PMU's list. `more_terms` is like `gt=1,engine_class=4`.
absl::StatusOr<uint64_t> EventConfig(Os& os, const Pmu& pmu, std::string_view event,
                                     std::string_view more_terms = "");

// What to do on this machine when opening counters is refused.
std::string PerfCure(Os& os);

// Whether we are in a user namespace, such as an unprivileged LXC guest, whose root is not the
// machine's.
bool InUnprivilegedContainer(Os& os);

}  // namespace accelstat
