// Reads the descriptions of performance monitoring units (PMUs) in sysfs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "platform/os/os.h"

namespace accelstat {

inline constexpr char kPmuFolder[] = "/sys/bus/event_source/devices";

struct Pmu {
  std::string folder;
  uint32_t type = 0;
  int cpu = 0;  // A CPU on which the PMU's events may be opened.

  bool operator==(const Pmu&) const = default;
};

absl::StatusOr<Pmu> FindPmu(Os& os, std::string_view name);

// Returns the perf config of a PMU's event. `more_terms` has the form `gt=1,engine_class=4`.
absl::StatusOr<uint64_t> EventConfig(Os& os, const Pmu& pmu, std::string_view event,
                                     std::string_view more_terms = "");

// Returns advice for when this machine refuses to open perf counters.
std::string PerfAdvice(Os& os);

// Returns true in a user namespace whose root is not the host's, such as an unprivileged LXC guest.
bool InUnprivilegedContainer(Os& os);

}  // namespace accelstat
