// Merges what several probes have read. Where both readings have a value, `best` keeps its own.
#pragma once

#include "metrics/readings.h"

namespace accelstat {

void Merge(DeviceReading& best, const DeviceReading& other);
void Merge(HostReading& best, const HostReading& other);

// Copies the gauges, and cleans their keys, which come from outside.
void CopyGauges(const DeviceGauges& from, DeviceGauges& to);
void CopyGauges(const HostGauges& from, HostGauges& to);

// Returns the entry for `location`, and adds it if it is missing.
Memory& MemoryAt(std::vector<Memory>& memory, Location location);

}  // namespace accelstat
