// Short phrases about devices, processes, the host and the probes, for the table and `top`.
#pragma once

#include <string>
#include <vector>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Returns executions, queue depths, memory traffic and limits.
std::vector<std::string> DeviceDetails(const Device& device);

// Returns throttling, health problems and hardware errors.
std::vector<std::string> DeviceAlarms(const Device& device);

// Returns the power in watts, or as a percentage of the maximum if only that is known.
std::string FormatPower(const Device& device);

// Returns the listed processes of an app whose work is attributed to `process`.
std::vector<const Process*> FindMembers(const Process& process, const Snapshot& snapshot);

// Returns the process's pod, models and executions. For a whole app, lists its member processes.
std::vector<std::string> ProcessDetails(const Process& process, const Snapshot& snapshot);

// Returns one phrase each for the CPU, the DRAM and any thermal or memory pressure.
std::vector<std::string> HostDetails(const Host& host, Charset charset);

// Returns HostDetails() without CPU load and memory use, for views that draw those as bars.
std::vector<std::string> HostExtras(const Host& host, Charset charset);

// Returns the thermal and memory pressure, if there is any. Both lists above end with these.
std::vector<std::string> HostAlarms(const Host& host);

// Returns the process's name and script, or a dash.
std::string NameOf(const Process& process);

// Returns what to show for a process that has no load above 0 on a device: closed, idle or unknown.
std::string_view WordForNoLoad(const Process& process, const DeviceUse& use);

// Returns whether the process's load is a statistical share: the driver samples one process at a
// time, and another process has the device open too.
bool IsLoadEstimated(const DeviceUse& use, const Snapshot& snapshot);

// Returns a warning line each for vanished devices, denied sources, failing sources and lost
// events, so that users do not mistake missing data for an idle device.
std::vector<std::string> ProbeNotes(const Snapshot& snapshot);

// Returns a probe that is waiting for its first data, and so may yet list devices, or null.
const ProbeState* FindStartingProbe(const Snapshot& snapshot);

// Returns the sentence that stands in for an empty list of devices. `advice` follows it if no
// device was ever found.
std::string WhyNoDevices(const Snapshot& snapshot,
                         std::string_view advice = "To see what was tried: accelstat doctor");

}  // namespace accelstat
