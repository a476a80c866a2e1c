// Finds the product names of PCI devices.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/linux/pci_bus.h"

namespace accelstat {

// Returns a device's name in the text of pci.ids. For `DG2 [Arc A380]`, returns `Arc A380`.
std::optional<std::string> FindInPciIds(std::string_view pci_ids, PciId id);

// Returns the name in pci.ids, or else in a built-in table, or else the id: `8086:7d55`. Slow.
std::string PciModel(Os& os, PciId id);

// Returns "" for an unknown vendor.
std::string_view PciVendor(PciId id);

bool IsIntelNpu(PciId id);

}  // namespace accelstat
