#include "exporter/views/memory_tree.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/views/loads.h"

namespace accelstat {
namespace {

void AddBytes(std::optional<uint64_t> more, std::optional<uint64_t>& sum) {
  if (more) sum = sum.value_or(0) + *more;
}

void AddBytes(Location location, uint64_t bytes, MemoryNode& node) {
  AddBytes(bytes, location == Location::kDevice ? node.device_bytes : node.system_bytes);
}

void AddChild(MemoryNode child, MemoryNode& parent) {
  AddBytes(child.device_bytes, parent.device_bytes);
  AddBytes(child.system_bytes, parent.system_bytes);
  parent.children.push_back(std::move(child));
}

struct CoreContents {
  MemoryNode models{"models"};
  std::map<std::string, MemoryNode> categories;
};

// If the vendor tool gives memory categories, they already include the models.
MemoryNode CoreNode(std::optional<int> core, CoreContents contents) {
  MemoryNode node{core ? absl::StrCat("core ", *core) : "unspecified core"};
  for (auto& [name, category] : contents.categories) {
    category.name = name;
    AddChild(std::move(category), node);
  }
  if (contents.models.children.empty()) return node;
  if (node.children.empty()) {
    AddChild(std::move(contents.models), node);
  } else {
    contents.models.name = "of which models";
    node.system_bytes = contents.models.system_bytes;
    node.children.insert(node.children.begin(), std::move(contents.models));
  }
  return node;
}

MemoryNode DeviceNode(const std::string& device, const std::vector<const Process*>& processes) {
  std::map<std::optional<int>, CoreContents> cores;
  std::map<std::string, MemoryNode> regions;
  MemoryNode held;
  for (const Process* process : processes) {
    for (const Model& model : process->runtime.models) {
      if (model.device != device) continue;
      AddChild({model.name, model.id, model.device_bytes, model.system_bytes},
               cores[model.core].models);
    }
    for (const MemoryCategory& part : process->runtime.memory_categories) {
      if (part.device != device || part.location != Location::kDevice) continue;
      AddBytes(part.location, part.bytes, cores[part.core].categories[part.category]);
    }
    const DeviceUse* const use = FindUse(*process, device);
    if (use == nullptr) continue;
    for (const Region& region : use->memory) {
      AddBytes(region.location, region.bytes, regions[region.name]);
      AddBytes(region.location, region.bytes, held);
    }
  }
  MemoryNode node{device.empty() ? "unspecified device" : device};
  for (auto& [core, contents] : cores) {
    // A runtime also lists the cores that it does not use.
    const bool has_models = !contents.models.children.empty();
    MemoryNode child = CoreNode(core, std::move(contents));
    if (has_models || child.device_bytes > 0U) AddChild(std::move(child), node);
  }
  if (cores.empty()) {
    for (auto& [name, region] : regions) {
      region.name = name;
      AddChild(std::move(region), node);
    }
  }
  const auto remainder = [](std::optional<uint64_t> whole, std::optional<uint64_t> parts) {
    return whole > parts.value_or(0) ? std::optional(*whole - parts.value_or(0)) : std::nullopt;
  };
  MemoryNode other{"other", std::nullopt, remainder(held.device_bytes, node.device_bytes),
                   remainder(held.system_bytes, node.system_bytes)};
  if (other.device_bytes || other.system_bytes) AddChild(std::move(other), node);
  return node;
}

}  // namespace

std::vector<MemoryNode> MemoryTree(const std::vector<const Process*>& processes,
                                   const Snapshot& snapshot) {
  std::vector<MemoryNode> nodes;
  nodes.reserve(snapshot.devices.size() + 1);
  for (const Device& device : snapshot.devices) nodes.push_back(DeviceNode(device.name, processes));
  nodes.push_back(DeviceNode("", processes));
  std::erase_if(nodes, [](const MemoryNode& node) { return node.children.empty(); });
  return nodes;
}

MemoryTotal TotalIn(Location location, const std::vector<const Process*>& processes) {
  MemoryTotal total;
  for (const Process* process : processes) {
    uint64_t in_categories = 0;
    for (const MemoryCategory& part : process->runtime.memory_categories) {
      if (part.location != location) continue;
      total.categories[part.category] += part.bytes;
      in_categories += part.bytes;
    }
    uint64_t in_regions = 0;
    for (const DeviceUse& use : process->devices)
      in_regions += BytesByLocation(use.memory)[location];
    total.bytes += std::max(in_categories, in_regions);
  }
  return total;
}

}  // namespace accelstat
