// Reading the small text files of /proc and /sys through the door.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"
#include "util/parse.h"
#include "util/status.h"

namespace accelstat {

inline constexpr size_t kSmallFileBytes = size_t{64} << 10U;
inline constexpr size_t kLargeFileBytes = size_t{8} << 20U;

// Far above any device's memory, and low enough that a sum of garbage cannot overflow.
inline constexpr uint64_t kMaxMemoryBytes = uint64_t{1} << 50U;

// A whole file. Fails on one that is larger than `limit`.
absl::StatusOr<std::string> ReadFile(Os& os, const std::string& path,
                                     size_t limit = kSmallFileBytes);

// A file of one value, without the space around it. Fails on an empty one.
absl::StatusOr<std::string> ReadWord(Os& os, const std::string& path);
absl::StatusOr<uint64_t> ReadNumber(Os& os, const std::string& path, uint64_t most = UINT64_MAX);

// A file of megahertz, in hertz.
absl::StatusOr<double> ReadMegahertz(Os& os, const std::string& path);

// A sensor's file in thousandths of a degree. Fails on a value that no working chip has, since a
// block that is powered down may give one.
absl::StatusOr<double> ReadCelsius(Os& os, const std::string& path);

// The names in a folder that are `prefix`, a number and `suffix`, ordered by the number.
absl::StatusOr<std::vector<std::string>> ListNumbered(Os& os, const std::string& path,
                                                      std::string_view prefix,
                                                      std::string_view suffix = "");

// The error for a file that could be read but not understood.
absl::Status ParseError(std::string_view path, std::string_view why);

// Reads a file and hands it to a parser that returns a StatusOr.
template <typename Parser>
auto ReadAndParse(Os& os, const std::string& path, Parser parse, size_t limit = kSmallFileBytes)
    -> decltype(parse(std::string_view())) {
  const absl::StatusOr<std::string> text = ReadFile(os, path, limit);
  if (!text.ok()) return text.status();
  auto parsed = parse(*text);
  if (!parsed.ok()) return ParseError(path, parsed.status().message());
  return parsed;
}

}  // namespace accelstat
