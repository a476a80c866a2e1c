// The queries of queries.h that need no state: each makes its calls and converts the results.
#pragma once

#include <optional>
#include <vector>

#include "platform/os/library.h"
#include "platform/probes/nvidia/nvml_functions.h"

namespace accelstat::nvml {

ValueTree ListDevices(const Functions& nvml);

// Returns nothing for a topic that is not answered here.
std::optional<ValueTree> AnswerForDevice(const Functions& nvml, Device device,
                                         const LibraryQuery& query);

// Fills `parts` with the handles of the MIG devices, or else with the GPU's own. The handles go
// stale when the instances change, so they must not be kept.
Result ListParts(const Functions& nvml, Device device, std::vector<Device>& parts);

}  // namespace accelstat::nvml
