// Fits clean UTF-8 text (see util/text.h) into the columns of a terminal.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat {

inline constexpr size_t kScreenColumns = 80;

enum class Charset { kUtf8, kAscii };

// `text` with a question mark for each character that the terminal cannot show.
std::string ForTerminal(std::string_view text, Charset charset);

size_t Columns(std::string_view text);

// Cuts `text` to at most `columns`, and ends it in two dots if it did.
std::string Shorten(std::string_view text, size_t columns);

// Exactly `columns` wide.
std::string AlignLeft(std::string_view text, size_t columns);
std::string AlignRight(std::string_view text, size_t columns);

// One line of cells with a space between each two. A negative width aligns left.
std::string Row(std::span<const int> widths, std::span<const std::string> cells);

// Lines that say more about the row above them. Empty if there are no details.
std::string Details(std::vector<std::string> details);

// `lead`, then `items` with `separator` between them, on as many lines as the screen needs. Further
// lines are indented as far as `lead` is wide. An item is never split.
std::string Wrap(std::string_view lead, const std::vector<std::string>& items,
                 std::string_view separator);

}  // namespace accelstat
