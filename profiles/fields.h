// Takes numbers and words out of a line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace accelstat::profiles {

// Nothing for a number that is negative, or so large that sums and products of it might overflow.
std::optional<double> Amount(double value);
std::optional<double> ParseAmount(std::string_view text);
std::optional<uint64_t> ParseCount(std::string_view text);

// What follows the first `mark`.
std::optional<std::string_view> After(std::string_view text, std::string_view mark);

// What stands between the first `open` and the next `close`. Empty if either is missing, so a
// number that was cut off is not taken for a smaller one.
std::string_view Between(std::string_view text, std::string_view open, std::string_view close);

// Without logcat's prefix, a level such as `INFO:`, and the space around it.
std::string_view LogMessage(std::string_view line);

}  // namespace accelstat::profiles
