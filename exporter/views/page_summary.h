// The sentences that the live page shows about a snapshot. The table and `top` use the same words.
#pragma once

#include <string>
#include <vector>

#include "exporter/views/fallback_watch.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Returns the snapshot's JSON with the further field `summary`. See docs/formats.md.
std::string ToJsonWithSummary(const Snapshot& snapshot, std::vector<ProcessWarning> fallbacks);

}  // namespace accelstat
