// What a view must say of the probes, so that missing figures are not taken for idleness.
#pragma once

#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

// A line each for what is denied, what is failing and what was lost, if anything is.
std::vector<std::string> ProbeNotes(const Snapshot& snapshot);

}  // namespace accelstat
