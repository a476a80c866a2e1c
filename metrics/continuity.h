// Tells which of a probe's readings the assembler can do without.
#pragma once

#include "metrics/readings.h"

namespace accelstat {

// Whether `after` has the same devices, clients, owners and sources as `before`, with counts that
// have only gone on. Of a run of such readings, the first and the last give the same totals as all.
bool Continues(const Readings& before, const Readings& after);

}  // namespace accelstat
