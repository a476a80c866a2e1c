// The kinds of accelerator that accelstat recognises without being able to read them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/linux/pci_bus.h"

namespace accelstat::other {

struct Kind {
  std::string vendor;
  std::string family;
  std::string model;
  std::string driver;  // Only where another probe knows the device by its driver, not its vendor.
  // Globs for the nodes through which work is submitted. Control nodes are left out, because
  // monitors hold them too.
  std::vector<std::string> nodes;
  bool node_per_device = false;  // Otherwise all the nodes lead to one device.
  // A node in /dev is reason enough to list the device, even if no process holds it.
  bool listed_by_node = false;
  PciId pci;                             // A device id of 0 stands for all of the vendor's devices.
  std::string sysfs_class;               // The folder in /sys/class that describes the nodes.
  std::vector<std::string> sysfs_names;  // The DRM driver, or the parent of the node in /dev/accel.
  std::string cause = "accelstat has no probe for this device";
  std::string cure = "The runtime's profile would tell where a model ran: see run --profile.";
};

std::vector<Kind> KnownKinds();

// Each of these returns null if no kind matches.
const Kind* KindOfNode(std::span<const Kind> kinds, const std::string& node);
const Kind* KindOfPciDevice(std::span<const Kind> kinds, const PciDevice& device);
const Kind* KindOfSysfsName(std::span<const Kind> kinds, std::string_view name);

// Returns "gpu" or "npu" if the device's PCI class says that it is one, and otherwise "".
std::string_view FamilyOfPciClass(const PciDevice& device);

}  // namespace accelstat::other
