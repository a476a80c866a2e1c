// Compares the operators of two profiles.
#pragma once

#include <vector>

#include "exporter/report/comparison.h"
#include "profiles/profile.h"

namespace accelstat {

// Returns whether the profile's costs are the seconds of one run, rather than of an unknown number
// of runs, or no times at all.
bool HasTimesPerRun(const profiles::Profile& profile);

// Compares by type, because runtimes rename the nodes that they fuse. Those that moved come first.
std::vector<ComparedOperator> CompareOperators(const profiles::Profile& before,
                                               const profiles::Profile& after);

// Returns whether fewer than half of the nodes have the same name and type in both profiles.
bool SeemDifferentModels(const profiles::Profile& before, const profiles::Profile& after);

}  // namespace accelstat
