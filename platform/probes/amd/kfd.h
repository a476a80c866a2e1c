// Finds ROCm processes and their memory in the files of KFD, amdgpu's compute interface. Linux's
// drivers/gpu/drm/amd/amdkfd/kfd_process.c and kfd_topology.c define them. None wakes a GPU.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat::amd {

// A process that has memory or a queue on a GPU. ROCm opens every GPU, so opening is no use.
struct RocmUse {
  int pid = 0;  // In the host's pid namespace.
  std::string bus_id;
  std::optional<uint64_t> vram_bytes;
};

struct RocmUses {
  std::vector<RocmUse> uses;
  absl::Status failure;  // Why some may be missing. NotFound if the kernel has no KFD.
};

class Kfd {
 public:
  RocmUses Read(Os& os, const std::vector<DrmDevice>& gpus);

 private:
  void ReadTopology(Os& os, const std::vector<DrmDevice>& gpus);
  void ReadProcess(Os& os, int pid, const std::vector<DrmDevice>& gpus, RocmUses& found);

  RateLimiter discovery_{absl::Seconds(30)};
  std::map<std::string, std::string> bus_ids_;  // By KFD's id of the GPU.
  absl::Status topology_failure_;
};

// Removes the GPUs' serial numbers from the topology, for a capture.
void RedactTopology(std::string_view request, std::string& response);

}  // namespace accelstat::amd
