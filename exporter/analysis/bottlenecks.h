// Finds the likely bottlenecks of a run.
#pragma once

#include <vector>

#include "exporter/analysis/observation.h"
#include "exporter/report/report.h"

namespace accelstat {

// Considers the host, and only the devices in `report` that were used.
std::vector<Bottleneck> FindBottlenecks(const Observation& seen, const Report& report);

}  // namespace accelstat
