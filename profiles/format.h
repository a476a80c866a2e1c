// What the readers of all formats have in common.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "profiles/profile.h"

namespace accelstat::profiles {

// A log may hold anything, so each format sees every line and picks out its own.
class Format {
 public:
  virtual ~Format() = default;

  // `line` is never empty, and has no log prefix. If it is `unfinished`, the text ends in it.
  virtual void ReadLine(std::string_view line, bool unfinished) = 0;

  // Leaves the sums, the order and the note on `skipped` to the caller. NotFound means that nothing
  // was of this format.
  virtual absl::StatusOr<Profile> Finish() = 0;
};

inline constexpr std::string_view kEndsEarlyNote =
    "The profile ends early, so operators may be missing.";

}  // namespace accelstat::profiles
