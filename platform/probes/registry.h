// The list of all probes.
#pragma once

#include <vector>

#include "platform/probe.h"

namespace accelstat {

// Where two probes give the same value, the one that comes first here is used.
std::vector<ProbeSpec> ProbeSpecs();

}  // namespace accelstat
