// Makes text from outside safe to show and to store.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace accelstat {

struct CodePoint {
  char32_t value = 0;
  size_t bytes = 0;
};

// Returns the first code point of `text`, or nothing if `text` does not start with valid UTF-8.
std::optional<CodePoint> DecodeUtf8(std::string_view text);

// Writes invalid bytes, control characters and characters that reorder or break lines as `\xNN`.
// One invalid label would make Prometheus drop the whole scrape. Cleaning twice changes nothing.
std::string CleanText(std::string_view text);

template <typename Value>
std::map<std::string, Value> CleanKeys(const std::map<std::string, Value>& values) {
  std::map<std::string, Value> clean;
  for (const auto& [key, value] : values) clean[CleanText(key)] = value;
  return clean;
}

}  // namespace accelstat
