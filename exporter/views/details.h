// The short phrases that say more about a device, a process or the host than its row does.
#pragma once

#include <string>
#include <vector>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Runs, queues, traffic and limits.
std::vector<std::string> DeviceDetails(const Device& device);

// Throttling, ill health and errors.
std::vector<std::string> DeviceAlarms(const Device& device);

// In watts, or as a share of the most where only that is known.
std::string PowerOf(const Device& device);

// Its pod, models and runs, or the processes of an app that is billed as a whole.
std::vector<std::string> ProcessDetails(const Process& process, const Snapshot& snapshot);

// One phrase each for the CPU, the DRAM and any pressure.
std::vector<std::string> HostDetails(const Host& host, Charset charset);

// The same without the load and the use of memory, for a view that draws those.
std::vector<std::string> HostExtras(const Host& host, Charset charset);

// The name with its script, or a dash.
std::string NameOf(const Process& process);

}  // namespace accelstat
