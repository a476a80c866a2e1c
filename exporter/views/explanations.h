// Says why a figure is missing or in doubt, and what would settle it.
#pragma once

#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

struct Explanation {
  std::string cause;  // A clause, without a full stop.
  std::string cure;   // Whole sentences.
};

// Figures that are missing for the same reason.
struct MissingFigures {
  std::vector<std::string> figures;  // Such as `load` or `memory per process`.
  Explanation why;
};

// Returns the sources that concern `device`.
std::vector<Source> SourcesOf(const Device& device, const Snapshot& snapshot);

Explanation ExplainDoubt(Doubt doubt, const Device& device, const std::vector<Source>& sources);

std::vector<MissingFigures> FindMissingFigures(const Device& device, const Snapshot& snapshot);
std::vector<MissingFigures> FindMissingHostFigures(const Snapshot& snapshot);

// Returns a sentence for each figure that the table of devices and processes lacks. Devices that
// lack a figure for the same reason share a sentence.
std::vector<std::string> ExplainMissingFigures(const Snapshot& snapshot);

}  // namespace accelstat
