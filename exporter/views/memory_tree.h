// Memory and loaded models, as a tree of devices and cores.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

struct MemoryNode {
  std::string name;
  std::optional<int64_t> model_id;
  std::optional<uint64_t> device_bytes;
  std::optional<uint64_t> system_bytes;
  std::vector<MemoryNode> children;
};

// Returns a node for each device that the processes have memory on. A node is the sum of its
// children, and `other` holds the remainder. Only `of which models` overlaps its siblings.
std::vector<MemoryNode> MemoryTree(const std::vector<const Process*>& processes,
                                   const Snapshot& snapshot);

// The memory that processes hold in one location, in total and by category.
struct MemoryTotal {
  uint64_t bytes = 0;
  std::map<std::string, uint64_t> categories;
};
MemoryTotal TotalIn(Location location, const std::vector<const Process*>& processes);

}  // namespace accelstat
