// Reading the small text files of /proc and /sys through the door.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat {

inline constexpr size_t kSmallFileBytes = size_t{64} << 10U;
inline constexpr size_t kLargeFileBytes = size_t{8} << 20U;

// Far above any device's memory, and low enough that a sum of garbage cannot overflow.
inline constexpr uint64_t kMostMemoryBytes = uint64_t{1} << 50U;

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
absl::Status Garbled(std::string_view path, std::string_view why);

// Reads a file and hands it to a parser that returns a StatusOr.
template <typename Parser>
auto ReadAndParse(Os& os, const std::string& path, Parser parse, size_t limit = kSmallFileBytes)
    -> decltype(parse(std::string_view())) {
  const absl::StatusOr<std::string> text = ReadFile(os, path, limit);
  if (!text.ok()) return text.status();
  auto parsed = parse(*text);
  if (!parsed.ok()) return Garbled(path, parsed.status().message());
  return parsed;
}

// For reads whose failure needs no explanation.
template <typename T>
T OrEmpty(absl::StatusOr<T> result) {
  return std::move(result).value_or(T());
}

// All of `text` as an integer: no space, no plus sign, no overflow.
template <typename Integer = uint64_t>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  Integer value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// The value on the first line of the form `key` `separator` value, without the space around them.
std::optional<std::string_view> FindValue(std::string_view text, std::string_view key,
                                          char separator);

// What follows the last slash.
std::string_view BaseName(std::string_view path);

}  // namespace accelstat
