// Decides whether a command used a device, and how much.
#pragma once

#include <string>

#include "exporter/analysis/observation.h"
#include "exporter/report/report.h"

namespace accelstat {

// Facts about the run that apply to every device.
struct RunContext {
  std::string command;  // The name to use in reasons and verdicts.
  double wall_seconds = 0;
  double interval_seconds = 0;
  bool has_baseline = false;
  bool attached = false;
  bool seen = false;       // At least one sample included a process of the command.
  bool idle = false;       // The command used little CPU time, as a server's client does.
  std::string blind_spot;  // Why the command's open devices are not all known, or empty.
};

DeviceReport JudgeDevice(const DeviceObservation& seen, const RunContext& run);

// Returns what the whole device did and for which processes, for a recording without a command.
DeviceReport SummariseDevice(const DeviceObservation& seen);

}  // namespace accelstat
