// What likely held a run back.
#pragma once

#include <vector>

#include "exporter/analysis/observation.h"
#include "exporter/report/report.h"

namespace accelstat {

// Of the devices in `report`, only those that were used count.
std::vector<Bottleneck> FindBottlenecks(const Observation& seen, const Report& report);

}  // namespace accelstat
