// Parses numbers and simple fields out of text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace accelstat {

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
