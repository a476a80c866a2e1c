// What `doctor` prints.
#pragma once

#include <string>

#include "exporter/views/layout.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Each source with its state, cause and cure: first by device, then the rest by probe.
std::string RenderDiagnosis(const Snapshot& snapshot, Charset charset);

}  // namespace accelstat
