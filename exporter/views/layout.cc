#include "exporter/views/layout.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "util/text.h"

namespace accelstat {
namespace {

struct WidthRange {
  char32_t first;
  char32_t last;
  size_t columns;
};

// Combining marks, East Asian scripts and emoji. wcwidth() would need a locale, which a container
// may lack.
constexpr WidthRange kWidthRanges[] = {
    {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2}, {0x200b, 0x200d, 0},   {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
    {0xff01, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};

size_t ColumnsOf(char32_t c) {
  for (const WidthRange& range : kWidthRanges) {
    if (c >= range.first && c <= range.last) return range.columns;
  }
  return 1;
}

// Returns the first code point of `text`, which must not be empty.
CodePoint FirstCodePoint(std::string_view text) {
  return DecodeUtf8(text).value_or(CodePoint{U'\xfffd', 1});
}

}  // namespace

std::string ForTerminal(std::string_view text, Charset charset) {
  if (charset == Charset::kUtf8) return std::string(text);
  std::string ascii;
  for (; !text.empty(); text.remove_prefix(FirstCodePoint(text).bytes)) {
    const char32_t c = FirstCodePoint(text).value;
    ascii.append(ColumnsOf(c), c < 0x80 ? static_cast<char>(c) : '?');
  }
  return ascii;
}

size_t Columns(std::string_view text) {
  size_t columns = 0;
  for (; !text.empty(); text.remove_prefix(FirstCodePoint(text).bytes))
    columns += ColumnsOf(FirstCodePoint(text).value);
  return columns;
}

std::string Shorten(std::string_view text, size_t columns) {
  if (Columns(text) <= columns) return std::string(text);
  size_t end = 0;
  for (size_t used = 2;;) {
    const CodePoint next = FirstCodePoint(text.substr(end));
    used += ColumnsOf(next.value);
    if (used > columns) break;
    end += next.bytes;
  }
  return absl::StrCat(text.substr(0, end), std::string_view("..").substr(0, columns));
}

std::string AlignLeft(std::string_view text, size_t columns) {
  const std::string fitted = Shorten(text, columns);
  return fitted + std::string(columns - Columns(fitted), ' ');
}

std::string AlignRight(std::string_view text, size_t columns) {
  const std::string fitted = Shorten(text, columns);
  return std::string(columns - Columns(fitted), ' ') + fitted;
}

std::string Wrap(std::string_view lead, const std::vector<std::string>& items,
                 std::string_view separator) {
  std::string text;
  std::string line(lead);
  for (const std::string& item : items) {
    if (&item == &items.front()) {
      line += item;
    } else if (Columns(line) + Columns(separator) + Columns(item) <= kScreenColumns) {
      absl::StrAppend(&line, separator, item);
    } else {
      absl::StrAppend(&text, line, "\n");
      line = std::string(Columns(lead), ' ') + item;
    }
  }
  return absl::StrCat(text, absl::StripTrailingAsciiWhitespace(line), "\n");
}

}  // namespace accelstat
