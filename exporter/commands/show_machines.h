// `show` with a list of machines.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "exporter/feed/machines.h"
#include "platform/os/stop_signals.h"

namespace accelstat {

// Both functions print `count` samples (0 means until a signal). They fail at the end if a machine
// was missing from any.

// Prints a table of all machines in each interval.
absl::Status ShowMachineTables(Machines& machines, absl::Duration interval, uint64_t count,
                               const StopSignals& signals);

// Returns the text for a machine's snapshot or, if that is null, for its problem.
using MachineRenderer = std::function<std::string(const MachineState&, const Snapshot*)>;

// Prints each machine's samples as they arrive. While a machine has a problem, each interval counts
// as one of its samples.
absl::Status ShowMachineSamples(Machines& machines, absl::Duration interval, uint64_t count,
                                const StopSignals& signals, const MachineRenderer& render);

}  // namespace accelstat
