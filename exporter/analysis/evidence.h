// Turns what a run observed of a device into the evidence that Decide() takes.
#pragma once

#include <optional>
#include <string>

#include "exporter/analysis/observation.h"
#include "metrics/decision.h"

namespace accelstat {

// A command that uses fewer CPUs than this is mostly waiting.
inline constexpr double kIdleCpus = 0.5;

// Facts about the run that apply to every device.
struct RunContext {
  std::string command;  // The name to use in reasons and verdicts.
  double wall_seconds = 0;
  double interval_seconds = 0;
  double longest_step_seconds = 0;
  bool has_baseline = false;
  bool attached = false;
  bool seen = false;       // At least one sample included a process of the command.
  bool idle = false;       // The command used little CPU time, as a server's client does.
  std::string blind_spot;  // Why the command's open devices are not all known, or empty.
  std::string blind_spot_cure;
};

// The evidence, and the figures behind it that a report shows.
struct RunEvidence {
  Accounting accounting;
  Evidence evidence;
  Increase busy_increase;
  Increase awake_increase;
  double stalled_seconds = 0;
  std::string service;  // The app or service to which most shared time is attributed, if any.
  std::string rival;    // A process that could have caused the rises, if any.
};

RunEvidence GatherEvidence(const DeviceObservation& seen, const RunContext& run);

// For a recording, whose subject is every process of the machine.
RunEvidence GatherDeviceEvidence(const DeviceObservation& seen);

// Returns whether `counter` was readable for nearly all of the time that the device was present.
bool IsKnown(const BaselinedCounter& counter, const DeviceObservation& seen);
bool HasEnergy(const DeviceObservation& seen);
bool HasSampledLoad(const Device& device);

}  // namespace accelstat
