#include "util/parse.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace accelstat {

std::optional<std::string_view> FindValue(std::string_view text, std::string_view key,
                                          char separator) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const size_t split = line.find(separator);
    if (split != std::string_view::npos &&
        absl::StripAsciiWhitespace(line.substr(0, split)) == key) {
      return absl::StripAsciiWhitespace(line.substr(split + 1));
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> After(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  return text.substr(at + mark.size());
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace accelstat
