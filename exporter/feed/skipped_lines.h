// What the readers of a recording say about the lines that they cannot use.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace accelstat {

inline constexpr std::string_view kGzipCutOff = "the gzip data is cut off";

// Returns the message for `count` lines, of which line number `first` was skipped for `cause`.
inline std::string DescribeSkipped(std::string_view file, uint64_t first, uint64_t count,
                                   std::string_view cause) {
  return absl::StrCat("skipped line ", first, " of ", file,
                      count > 1 ? absl::StrCat(" and ", count - 1, " more") : "", ": ", cause);
}

}  // namespace accelstat
