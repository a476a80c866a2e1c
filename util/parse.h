// Parses numbers and simple fields out of text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace accelstat {

// Parses all of `text` as an integer. Spaces, a plus sign and overflow are errors.
template <typename Integer = uint64_t>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  Integer value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

// Returns the trimmed value on the first line of the form `key` `separator` value.
std::optional<std::string_view> FindValue(std::string_view text, std::string_view key,
                                          char separator);

// Returns the text after the first occurrence of `mark`.
std::optional<std::string_view> After(std::string_view text, std::string_view mark);

// Returns what follows the last slash.
std::string_view BaseName(std::string_view path);

}  // namespace accelstat
