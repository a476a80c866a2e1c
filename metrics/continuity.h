// Finds the readings that can be dropped without changing any total.
#pragma once

#include "metrics/readings.h"

namespace accelstat {

// Returns true if `after` has the same devices, clients, owners and sources as `before`, and no
// count has fallen. In a series of such readings, only the first and the last are needed.
bool Continues(const Readings& before, const Readings& after);

}  // namespace accelstat
