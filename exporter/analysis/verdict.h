// The one-line conclusion at the top of a report.
#pragma once

#include <string>

#include "exporter/analysis/attribution.h"
#include "exporter/report/report.h"

namespace accelstat {

// `report` must have a command. If `probe_failing`, `report` may lack a device.
std::string RunVerdict(const Report& report, const RunContext& run, bool probe_failing);
std::string RecordingVerdict(const Report& report);

}  // namespace accelstat
