#include "platform/linux/board_files.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/source.h"

namespace accelstat {

std::string QuoteRedacted(std::string_view text) {
  constexpr size_t kQuotedBytes = 100;
  constexpr size_t kAddressDigits = 8;
  text = absl::StripAsciiWhitespace(text);
  std::string quoted;
  while (!text.empty() && quoted.size() < kQuotedBytes) {
    const size_t run = std::min(text.find_first_not_of("0123456789abcdefABCDEF"), text.size());
    const std::string_view piece = text.substr(0, std::max<size_t>(run, 1));
    absl::StrAppend(&quoted, run >= kAddressDigits ? "<redacted>" : piece == "\n" ? " " : piece);
    text.remove_prefix(piece.size());
  }
  return absl::StrCat("'", quoted, text.empty() ? "'" : "...'");
}

void BoardSources::Add(std::string name, const absl::Status& status, std::string_view gives,
                       std::string_view if_absent) const {
  constexpr std::string_view kIfDenied =
      "Run as root: sudo accelstat. On Android: adb root, which needs a userdebug image.";
  Source source = Diagnose(std::move(name), status, {gives, if_absent, kIfDenied}, bus_id);
  if (absl::IsDataLoss(status)) source.cure = "Please report this line, with the board and image.";
  list.push_back(std::move(source));
}

std::optional<uint64_t> NumberAfter(std::string_view text, std::string_view label) {
  text = After(text, label).value_or("");
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return ParseInteger(text.substr(0, text.find_first_not_of("0123456789")));
}

std::vector<uint64_t> ParseNumbers(std::string_view text) {
  std::vector<uint64_t> numbers;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    const std::optional<uint64_t> number = ParseInteger(word);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace accelstat
