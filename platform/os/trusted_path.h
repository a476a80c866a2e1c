// Whether root may run a program that it was not told to run.
#pragma once

#include <string>

namespace accelstat {

// True if only root can change what the absolute `path` leads to, through any link.
bool OnlyRootCanChange(const std::string& path);

}  // namespace accelstat
