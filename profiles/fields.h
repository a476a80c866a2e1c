// Extracts numbers and substrings from a line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat::profiles {

// These return nullopt for a number that is negative, or so large that sums of it might overflow.
std::optional<double> ValidAmount(double value);
std::optional<double> ParseAmount(std::string_view text);
std::optional<uint64_t> ParseCount(std::string_view text);

// Returns the text between the first `open` and the next `close`. Returns "" if either is missing,
// so that a truncated number is not mistaken for a smaller one.
std::string_view Between(std::string_view text, std::string_view open, std::string_view close);

// Returns `line` without a terminal's colour codes, and without the NULs that ONNX Runtime's wide
// output leaves in a log on Windows.
std::string WithoutColours(std::string_view line);

// Splits a row into cells and removes a spreadsheet's quotes. Runtimes quote nothing, so a quote
// that does not enclose a whole cell is text.
std::vector<std::string> SplitCells(std::string_view row, char separator);

// Undoes what a spreadsheet does to a line that it took for one cell: quotes and empty cells after
// it.
std::string WithoutCellPadding(std::string_view line);

// Turns the decimal comma of a number or percentage into a point. Other text stays as it is.
std::string WithDecimalPoint(std::string_view cell);

// Returns `line` without a logcat prefix, an `INFO:` prefix or surrounding whitespace.
std::string_view LogMessage(std::string_view line);

}  // namespace accelstat::profiles
