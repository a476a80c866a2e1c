// Splits neuron-monitor's data for one application among the devices that it uses.
#pragma once

#include <set>
#include <vector>

#include "metrics/readings.h"
#include "platform/probes/neuron/chips.h"
#include "platform/probes/neuron/monitor_totals.h"

namespace accelstat::neuron {

// Returns one client per device and one for values that belong to no device. The caller sets their
// id, owner and time. `devices` holds the application's last known devices, and is updated.
std::vector<ClientReading> BuildClients(const ApplicationTotals& app, const Topology& topology,
                                        Instant now, std::set<int>& devices);

}  // namespace accelstat::neuron
