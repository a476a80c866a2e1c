#include "util/text.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace accelstat {
namespace {

bool IsHarmful(char32_t c) {
  const bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
  const bool layout = c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
                      (c >= 0x2066 && c <= 0x2069);
  return control || layout;
}

}  // namespace

std::optional<CodePoint> DecodeUtf8(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return CodePoint{lead, 1};
  if (lead < 0xc0 || lead > 0xf4) return std::nullopt;
  const size_t bytes = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  if (text.size() < bytes) return std::nullopt;
  char32_t value = lead & (0x7fU >> bytes);
  for (size_t i = 1; i < bytes; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) return std::nullopt;
    value = (value << 6U) | (next & 0x3fU);
  }
  const char32_t smallest = bytes == 2 ? 0x80 : (bytes == 3 ? 0x800 : 0x10000);
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < smallest || value > 0x10ffff || surrogate) return std::nullopt;
  return CodePoint{value, bytes};
}

std::string CleanText(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) {
    const std::optional<CodePoint> point = DecodeUtf8(text);
    const std::string_view bytes = text.substr(0, point ? point->bytes : 1);
    if (point && !IsHarmful(point->value)) {
      clean += bytes;
    } else {
      for (const char byte : bytes) {
        absl::StrAppendFormat(&clean, "\\x%02x", static_cast<unsigned char>(byte));
      }
    }
    text.remove_prefix(bytes.size());
  }
  return clean;
}

}  // namespace accelstat
