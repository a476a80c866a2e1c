// The part of the table that lists processes.
#pragma once

#include <string>

#include "metrics/snapshot.h"

namespace accelstat {

// The busiest first. Empty if there are none.
std::string RenderProcesses(const Snapshot& snapshot);

}  // namespace accelstat
