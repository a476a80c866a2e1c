// Says what a file is that was given in place of a profile.
#pragma once

#include <optional>
#include <string_view>

namespace accelstat::profiles {

// Returns a phrase such as `a PNG image` if the file's name or first bytes rule out a profile.
std::optional<std::string_view> BinaryKindOf(std::string_view name, std::string_view start);

// Returns such a phrase for any other file that turned out to be no profile.
std::string_view TextKindOf(std::string_view start);

}  // namespace accelstat::profiles
