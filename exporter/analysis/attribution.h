// Decides whether a command used a device, and how much.
#pragma once

#include <string>

#include "exporter/analysis/observation.h"
#include "exporter/report/report.h"

namespace accelstat {

// What is known of the run as a whole.
struct Circumstances {
  double wall_seconds = 0;
  double interval_seconds = 0;
  bool has_baseline = false;
  bool attached = false;
  bool seen = false;  // Some sample had a process of the command.
  bool idle = false;  // It took little CPU time, as a client of a server does.
  std::string gap;    // Why what it opened is not fully known. Empty if it is.
};

DeviceReport JudgeDevice(const DeviceObservation& seen, const Circumstances& run);

// The same without a command: what the whole device did, and for whom.
DeviceReport SummariseDevice(const DeviceObservation& seen);

}  // namespace accelstat
