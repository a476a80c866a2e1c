// The table that `show` prints.
#pragma once

#include <string>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Returns the table, which is at most 80 columns wide.
std::string RenderTable(const Snapshot& snapshot, Charset charset);

}  // namespace accelstat
