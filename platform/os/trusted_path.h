// Checks whether root can safely run a program that was found by a search.
#pragma once

#include <string>

namespace accelstat {

// Returns true if only root can change the file that the absolute `path` leads to, through any
// link.
bool OnlyRootCanChange(const std::string& path);

}  // namespace accelstat
