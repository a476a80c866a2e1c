// Fits clean UTF-8 text (see util/text.h) into the columns of a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat {

inline constexpr size_t kScreenColumns = 80;

enum class Charset { kUtf8, kAscii };

// Replaces each character that the terminal cannot show with question marks.
std::string ForTerminal(std::string_view text, Charset charset);

// Returns the display width of `text`.
size_t Columns(std::string_view text);

// Truncates `text` to at most `columns`. Truncated text ends in two dots.
std::string Shorten(std::string_view text, size_t columns);

// These pad or truncate `text` to exactly `columns`.
std::string AlignLeft(std::string_view text, size_t columns);
std::string AlignRight(std::string_view text, size_t columns);

// Returns `lead` and then `items` joined by `separator`, wrapped to the screen. Continuation lines
// are indented by the width of `lead`. An item is never split.
std::string Wrap(std::string_view lead, const std::vector<std::string>& items,
                 std::string_view separator);

}  // namespace accelstat
