// The kinds of Neuron device, and how a node's cores are numbered.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/linux/pci_bus.h"

namespace accelstat::neuron {

struct Chip {
  std::string_view name;  // As in sysfs.
  std::string_view instance_family;
  int logical_cores;  // By default.
  uint64_t memory_gib;
  bool has_counters;  // Its driver can count busy time.

  uint64_t MemoryBytes() const { return memory_gib << 30U; }
};

// Takes a name from sysfs or the monitor, or an instance type. Null if it is unknown.
const Chip* FindChip(std::string_view name);

bool IsNeuron(PciId id);

// Cores are logical and numbered across the node, as users address them.
struct Topology {
  int devices = 0;
  int cores_per_device = 0;  // 0 if unknown.
  std::string model;
  std::optional<uint64_t> memory_bytes;

  // Nothing for a core that the node does not have.
  std::optional<int> DeviceOf(int core) const;
};

// The key of a device among readings.
std::string DeviceKey(int number);

inline constexpr char kEngineClass[] = "neuroncore";

}  // namespace accelstat::neuron
