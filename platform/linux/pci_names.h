// The names under which PCI devices are sold.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/linux/pci_bus.h"
#include "platform/os/os.h"

namespace accelstat {

// Of `DG2 [Arc A380]` in the text of pci.ids, only what is in the brackets.
std::optional<std::string> FindInPciIds(std::string_view pci_ids, PciId id);

// From the machine's pci.ids, else from a table of ours, else the id: `8086:7d55`. Slow.
std::string PciModel(Os& os, PciId id);

// Empty if unknown.
std::string_view PciVendor(PciId id);

// Whether the id is that of one of Intel's NPUs.
bool IsIntelNpu(PciId id);

}  // namespace accelstat
