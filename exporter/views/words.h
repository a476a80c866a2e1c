// Puts lists, counts and the drivers' keys into words, for every view that people read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat {

// Returns `a, b and c`. A long list ends in `and N more`.
std::string JoinNames(std::vector<std::string> names);

// Returns `1 node` or `2 nodes`.
std::string Counted(uint64_t count, std::string_view noun);

// Returns the words for a reason of throttling or ill health, or for a unit of a device. A key that
// is not known keeps its own words.
std::string KeyInWords(std::string_view key);

// Returns, for example, `3 corrected memory errors`.
std::string ErrorsInWords(std::string_view type, double count);

}  // namespace accelstat
