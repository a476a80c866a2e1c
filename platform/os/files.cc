#include "platform/os/files.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace accelstat {

absl::Status ParseError(std::string_view path, std::string_view why) {
  return absl::DataLossError(absl::StrCat("cannot parse ", path, ": ", why));
}

absl::StatusOr<std::string> ReadFile(Os& os, const std::string& path, size_t limit) {
  absl::StatusOr<std::string> text = os.Read(path, 0, limit + 1);
  if (text.ok() && text->size() > limit) {
    return ParseError(path, absl::StrCat("the file is larger than ", limit, " bytes"));
  }
  return text;
}

absl::StatusOr<std::string> ReadWord(Os& os, const std::string& path) {
  constexpr size_t kWordBytes = 256;
  absl::StatusOr<std::string> text = ReadFile(os, path, kWordBytes);
  if (!text.ok()) return text;
  // The device tree ends its strings with a NUL.
  text->resize(std::min(text->find('\0'), text->size()));
  absl::StripAsciiWhitespace(&*text);
  if (text->empty()) return ParseError(path, "the file is empty");
  return text;
}

absl::StatusOr<uint64_t> ReadNumber(Os& os, const std::string& path, uint64_t most) {
  const absl::StatusOr<std::string> word = ReadWord(os, path);
  if (!word.ok()) return word.status();
  const std::optional<uint64_t> number = ParseInteger(*word);
  if (!number) return ParseError(path, "the file holds no number");
  if (*number > most) return ParseError(path, "the number is implausibly large");
  return *number;
}

absl::StatusOr<double> ReadMegahertz(Os& os, const std::string& path) {
  const absl::StatusOr<uint64_t> megahertz = ReadNumber(os, path, 20'000);
  if (!megahertz.ok()) return megahertz.status();
  return static_cast<double>(*megahertz) * 1e6;
}

absl::StatusOr<double> ReadCelsius(Os& os, const std::string& path) {
  const absl::StatusOr<std::string> word = ReadWord(os, path);
  if (!word.ok()) return word.status();
  const std::optional<int> millis = ParseInteger<int>(*word);
  if (!millis || *millis < -40'000 || *millis > 150'000) {
    return ParseError(path, "the file holds no temperature between -40 and 150 C");
  }
  return *millis / 1000.0;
}

absl::StatusOr<std::vector<std::string>> ListNumbered(Os& os, const std::string& path,
                                                      std::string_view prefix,
                                                      std::string_view suffix) {
  absl::StatusOr<std::vector<std::string>> names = os.List(path);
  if (!names.ok()) return names;
  std::erase_if(*names, [&](std::string_view name) {
    return !absl::ConsumePrefix(&name, prefix) || !absl::ConsumeSuffix(&name, suffix) ||
           !ParseInteger(name);
  });
  std::sort(names->begin(), names->end(), [](const std::string& left, const std::string& right) {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  });
  return names;
}

}  // namespace accelstat
