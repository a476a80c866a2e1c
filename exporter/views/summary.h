// Picks the one figure that stands for several where a view has a single column for them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

// The device's own memory if it has any, else what it uses of the system's.
Memory MainMemory(const Device& device);

// What a process holds in the location of the device's main memory.
std::optional<uint64_t> MainBytes(const DeviceUse& use, const Device& device);

// Orders engine classes: those that models run on come first.
int EngineRank(std::string_view name);

// The share of the part that is awake most.
std::optional<double> AwakeRatio(const Device& device);

std::optional<double> MainHertz(const Device& device);
std::optional<double> Highest(const Gauges& gauges);
std::optional<uint64_t> UsedBytes(const Host& host);

// Unknown if there are none, or if any is.
std::optional<double> SumOfRates(const std::map<std::string, CounterValue>& tallies);

// Null if there is none.
const Device* FindDevice(const Snapshot& snapshot, const std::string& name);

}  // namespace accelstat
