// Describes a command's use of a device: the answer, its reason, and the figures.
#pragma once

#include "exporter/analysis/evidence.h"
#include "exporter/report/report.h"

namespace accelstat {

DeviceReport JudgeDevice(const DeviceObservation& seen, const RunContext& run);

// Returns what the whole device did and for which processes, for a recording without a command.
DeviceReport SummariseDevice(const DeviceObservation& seen);

}  // namespace accelstat
