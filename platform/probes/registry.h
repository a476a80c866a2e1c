// The list of all probes.
#pragma once

#include <vector>

#include "platform/probe.h"

namespace accelstat {

// Returns all specs. If two probes give the same value, the earlier probe's value is used.
std::vector<ProbeSpec> ProbeSpecs();

}  // namespace accelstat
