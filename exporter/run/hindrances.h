// What likely held a run back.
#pragma once

#include <vector>

#include "exporter/run/observation.h"
#include "exporter/run/report.h"

namespace accelstat {

// Of the devices in `report`, only those that were used count.
std::vector<Hindrance> FindHindrances(const Observation& seen, const Report& report);

}  // namespace accelstat
