// Reduces several values to one, for views that have a single column for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "metrics/snapshot.h"

namespace accelstat {

// Returns the device's own memory if it has any, else the system memory that it uses. With
// unified memory, returns the one of which more is in use.
Memory MainMemory(const Device& device);

// Returns the bytes that a process holds in the location of the device's main memory.
std::optional<uint64_t> MainBytes(const DeviceUse& use, const Device& device);

// Returns the sum of MainBytes() over the watched processes.
std::optional<uint64_t> WatchedBytes(const Device& device, const Snapshot& snapshot);

// Returns a sort key that puts the compute and render engines first.
int EngineRank(std::string_view name);
std::string EngineLabel(const EngineId& id);

// Returns the highest awake ratio among the device's parts.
std::optional<double> AwakeRatio(const Device& device);

std::optional<double> MainHertz(const Device& device);
std::optional<double> Highest(const Gauges& gauges);
std::optional<uint64_t> UsedBytes(const Host& host);
inline double TotalSeconds(const std::optional<CpuTime>& cpu) {
  return cpu ? cpu->user_seconds + cpu->system_seconds : 0;
}
inline std::optional<double> RateOf(const std::optional<CounterValue>& counter) {
  return counter ? counter->rate : std::nullopt;
}

// Returns nullopt if there are no counters, or if any rate is unknown.
std::optional<double> SumOfRates(const std::map<std::string, CounterValue>& counters);

// Returns how much of the device's load a process accounts for. That load is the busiest class's.
// Unless this class is known to run no models, work such as video decoding explains none of it.
double ClaimedLoad(const DeviceUse& use, const Device& device);

// Returns a key that is highest for the process most likely to be a device's main user: its share
// of the whole device, then its memory. A process whose busy time may leave out work is ranked as
// if it had the load that no other process accounts for.
std::pair<double, uint64_t> UserRank(const Process& process, const DeviceUse& use,
                                     const Snapshot& snapshot);

// Returns the one name that best tells a process from others: its tag, pod, script or program.
std::string ShortNameOf(const Process& process);

// Returns null if there is no such device.
const Device* FindDevice(const Snapshot& snapshot, const std::string& name);

}  // namespace accelstat
