// Divides what the monitor says of an application among its devices.
#pragma once

#include <set>
#include <vector>

#include "metrics/readings.h"
#include "platform/probes/neuron/chips.h"
#include "platform/probes/neuron/monitor_totals.h"

namespace accelstat::neuron {

// A client for each device, and one for what is on none in particular, without their id, owner and
// time. `devices` are those that the application was last known to be on, and is updated.
std::vector<ClientReading> ClientsOf(const ApplicationTotals& app, const Topology& topology,
                                     Instant now, std::set<int>& devices);

}  // namespace accelstat::neuron
