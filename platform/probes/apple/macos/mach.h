// Mach functions and helpers that the other files in this folder share.
#pragma once

#include <cstdint>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "platform/probes/apple/macos/queries.h"

namespace accelstat::mac {

// From mach/mach_init.h and mach/mach_time.h.
struct Mach : Symbols {
  struct Timebase {
    uint32_t numerator = 1;
    uint32_t denominator = 1;
  };

  explicit Mach(const SymbolFinder& finder) : Symbols(finder, kSystemPath) {
    if (status().ok()) timebase_info(&timebase);
  }

  uint64_t Nanoseconds(uint64_t ticks) const {
    return absl::Uint128Low64(absl::uint128(ticks) * timebase.numerator / timebase.denominator);
  }

  const uint32_t* task_self = Find("mach_task_self_");
  uint64_t (*absolute_time)() = Find("mach_absolute_time");
  int (*timebase_info)(Timebase*) = Find("mach_timebase_info");
  Timebase timebase;
};

inline absl::Status MachFailure(const char* call, int result) {
  return absl::UnavailableError(absl::StrFormat("%s failed with %#x", call, result));
}

}  // namespace accelstat::mac
