// The parts of the door that hold a descriptor open.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "platform/os/os.h"

namespace accelstat {

absl::StatusOr<std::unique_ptr<DeviceNode>> OpenLinuxNode(const std::string& root,
                                                          const std::string& path);

absl::StatusOr<std::unique_ptr<PerfGroup>> OpenLinuxPerf(uint32_t type, int cpu,
                                                         const std::vector<uint64_t>& configs);

}  // namespace accelstat
