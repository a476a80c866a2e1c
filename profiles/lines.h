// Cuts a stream into lines, so that no format depends on where the pieces of the stream end.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "absl/status/status.h"
#include "profiles/reader.h"

namespace accelstat::profiles {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20;

// A line without its ending, or a part of one that is longer than kMaxLineBytes.
struct Line {
  enum class End { kLineBreak, kMoreFollows, kEndOfText };

  std::string_view text;
  bool starts = true;  // False for the later parts.
  End end = End::kLineBreak;

  bool whole() const { return starts && end != End::kMoreFollows; }
};

// LF, CRLF and CR each end a line. Stops at the first failure of `source` or `take`.
absl::Status ForEachLine(const TextSource& source,
                         const std::function<absl::Status(const Line&)>& take);

}  // namespace accelstat::profiles
