// Finds the likely bottlenecks of a run.
#pragma once

#include <vector>

#include "exporter/analysis/observation.h"
#include "exporter/report/report.h"

namespace accelstat {

// Considers the host and the devices that were used. Both arguments list the same devices in order.
std::vector<Bottleneck> FindBottlenecks(const Observation& seen, const Report& report);

}  // namespace accelstat
