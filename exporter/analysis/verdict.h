// The one line at the top of a report.
#pragma once

#include <string>

#include "exporter/analysis/attribution.h"
#include "exporter/report/report.h"

namespace accelstat {

// `blind` says that a probe failed, so that a device may be missing from `report`.
std::string RunVerdict(const Report& report, const Circumstances& run, bool blind);
std::string RecordingVerdict(const Report& report);

}  // namespace accelstat
