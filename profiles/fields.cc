#include "profiles/fields.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "util/parse.h"

namespace accelstat::profiles {
namespace {

// Returns true if `text` starts with `shape`, in which 0 matches any digit.
bool StartsWithShape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char found) {
           return wanted == '0' ? absl::ascii_isdigit(found) : wanted == found;
         });
}

std::string_view WithoutLogcatPrefix(std::string_view line) {
  if (!StartsWithShape(line, "00-00 00:") && !StartsWithShape(line, "0000-00-00 00:") &&
      !StartsWithShape(line, "I/") && !StartsWithShape(line, "V/") &&
      !StartsWithShape(line, "W/") && !StartsWithShape(line, "E/")) {
    return line;
  }
  // The tag ends in a colon, but Android Studio puts the level last, in a column of its own.
  const size_t colon = std::min(line.find(": "), line.find(":\t"));
  const size_t level = std::min(line.find("  I  "), line.find("  E  "));
  if (level < colon) return line.substr(level + 3);
  if (colon == std::string_view::npos) return line;
  // NSLog's lines start with a date too, but have no level.
  const std::string_view prefix = line.substr(0, colon);
  for (const std::string_view mark : {" I ", " I/", " V ", " V/", " W ", " W/", " E ", " E/"}) {
    if (line[1] == '/' || absl::StrContains(prefix, mark)) return line.substr(colon + 1);
  }
  return line;
}

}  // namespace

std::optional<double> ValidAmount(double value) {
  if (value >= 0 && value <= 1e17) return std::fabs(value);  // Turns -0 into 0.
  return std::nullopt;
}

std::optional<double> ParseAmount(std::string_view text) {
  double value = 0;
  return absl::SimpleAtod(text, &value) ? ValidAmount(value) : std::nullopt;
}

std::optional<uint64_t> ParseCount(std::string_view text) {
  uint32_t value = 0;
  if (!absl::SimpleAtoi(text, &value)) return std::nullopt;
  return value;
}

std::string_view Between(std::string_view text, std::string_view open, std::string_view close) {
  const std::string_view rest = After(text, open).value_or("");
  const size_t end = rest.find(close);
  return rest.substr(0, end == std::string_view::npos ? 0 : end);
}

std::string WithoutColours(std::string_view line) {
  std::string plain;
  for (size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("\x1b[")) {
      const size_t end = line.find_first_not_of("0123456789;", i + 2);
      if (end != std::string_view::npos && line[end] == 'm') {
        i = end;
        continue;
      }
    }
    if (line[i] != '\0') plain += line[i];
  }
  return plain;
}

std::vector<std::string> SplitCells(std::string_view row, char separator) {
  std::vector<std::string> cells;
  while (true) {
    size_t close = row.starts_with('"') ? row.find('"', 1) : std::string_view::npos;
    while (close != std::string_view::npos && row.substr(close).starts_with("\"\""))
      close = row.find('"', close + 2);
    const bool is_quoted =
        close != std::string_view::npos && (close + 1 == row.size() || row[close + 1] == separator);
    const size_t end = is_quoted ? close + 1 : std::min(row.find(separator), row.size());
    cells.push_back(is_quoted ? absl::StrReplaceAll(row.substr(1, close - 1), {{"\"\"", "\""}})
                              : std::string(row.substr(0, end)));
    if (end == row.size()) return cells;
    row.remove_prefix(end + 1);
  }
}

std::string WithoutCellPadding(std::string_view line) {
  while (absl::ConsumeSuffix(&line, ",") || absl::ConsumeSuffix(&line, ";") ||
         absl::ConsumeSuffix(&line, "\t") || absl::ConsumeSuffix(&line, ",\"\"") ||
         absl::ConsumeSuffix(&line, ";\"\"")) {
  }
  return SplitCells(line, '\n').front();
}

std::string WithDecimalPoint(std::string_view cell) {
  std::string text =
      absl::StrReplaceAll(absl::StripAsciiWhitespace(cell), {{",", "."}, {" %", "%"}});
  return ParseAmount(absl::StripSuffix(text, "%")) ? text : std::string(cell);
}

std::string_view LogMessage(std::string_view line) {
  line = absl::StripAsciiWhitespace(WithoutLogcatPrefix(absl::StripAsciiWhitespace(line)));
  absl::ConsumePrefix(&line, "INFO:");
  return absl::StripLeadingAsciiWhitespace(line);
}

}  // namespace accelstat::profiles
