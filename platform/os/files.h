// Reads the small text files of /proc and /sys through Os.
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

// Far above any device's memory, and low enough that a sum of corrupt values cannot overflow.
inline constexpr uint64_t kMaxMemoryBytes = uint64_t{1} << 50U;

// Reads a whole file. Fails if the file is larger than `limit`.
absl::StatusOr<std::string> ReadFile(Os& os, const std::string& path,
                                     size_t limit = kSmallFileBytes);

// Reads a file that holds one value, and trims the space around it. Fails if the file is empty.
absl::StatusOr<std::string> ReadWord(Os& os, const std::string& path);
absl::StatusOr<uint64_t> ReadNumber(Os& os, const std::string& path, uint64_t most = UINT64_MAX);

// Reads a frequency in megahertz, and returns it in hertz.
absl::StatusOr<double> ReadMegahertz(Os& os, const std::string& path);

// Reads a temperature in thousandths of a degree. Fails on a value that no working chip has, since
// a powered-down sensor may give one.
absl::StatusOr<double> ReadCelsius(Os& os, const std::string& path);

// Lists the names in a folder that consist of `prefix`, a number and `suffix`, ordered by number.
absl::StatusOr<std::vector<std::string>> ListNumbered(Os& os, const std::string& path,
                                                      std::string_view prefix,
                                                      std::string_view suffix = "");

// Returns the error for a file that could be read but not parsed.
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
