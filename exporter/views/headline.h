// Says in one line which accelerators are working, and for whom.
#pragma once

#include <string>

#include "metrics/snapshot.h"

namespace accelstat {

// Returns whole sentences, those on busy devices first. Devices in the same state share a sentence
// if there are more than two of them.
std::string Headline(const Snapshot& snapshot);

}  // namespace accelstat
