// The output of `doctor`.
#pragma once

#include <string>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Lists each source with its state, detail and fix: first by device, then the rest by probe.
std::string RenderDiagnosis(const Snapshot& snapshot, Charset charset);

}  // namespace accelstat
