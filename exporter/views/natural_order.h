// The order in which people expect names with numbers.
#pragma once

#include <string_view>

namespace accelstat {

// Compares runs of digits as numbers, so worker-2 comes before worker-10. Only equal texts tie.
bool NaturalLess(std::string_view a, std::string_view b);

}  // namespace accelstat
