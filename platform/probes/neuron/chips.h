// Describes the Neuron chip models and how a node's cores are numbered.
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
  int logical_cores;  // In the default configuration.
  uint64_t memory_gib;
  bool has_counters;  // The driver can count busy time on this chip.

  uint64_t MemoryBytes() const { return memory_gib << 30U; }
};

// Returns the chip for a name from sysfs or the monitor, or for an instance type. Null if unknown.
const Chip* FindChip(std::string_view name);

bool IsNeuron(PciId id);

// Cores are logical and numbered across the node, as users address them.
struct Topology {
  int devices = 0;
  int cores_per_device = 0;  // 0 if unknown.
  std::string model;
  std::optional<uint64_t> memory_bytes;

  // Returns nullopt if the node has no such core.
  std::optional<int> DeviceOf(int core) const;
};

// Returns the DeviceReading::bus_id of a device.
std::string DeviceKey(int number);

inline constexpr char kEngineClass[] = "neuroncore";

}  // namespace accelstat::neuron
