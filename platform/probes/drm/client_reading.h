// Puts what a driver says of a client into neutral terms.
#pragma once

#include <string_view>

#include "metrics/readings.h"
#include "platform/linux/drm/fdinfo.h"

namespace accelstat {

// Fills in the time, the engines and the memory. `family` is that of the client's device.
ClientReading ToClientReading(const Fdinfo& info, std::string_view family, Instant time);

// Whether any engine's count differs between two readings of one client.
bool HasWorked(const Fdinfo& before, const Fdinfo& after);

}  // namespace accelstat
