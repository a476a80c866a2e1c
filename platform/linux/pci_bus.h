// Lists the devices on the PCI bus, with or without a driver, and wakes none of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/linux/shared_listing.h"

namespace accelstat {

struct PciId {
  uint16_t vendor = 0;
  uint16_t device = 0;

  bool operator==(const PciId&) const = default;
};

// Parses the PCI_ID of a uevent file: `8086:7D55`.
std::optional<PciId> ParsePciId(std::string_view text);

struct PciDevice {
  std::string address;
  PciId id;
  uint32_t class_code = 0;
  std::string driver;
};

using SharedPciDevices = SharedListing<std::vector<PciDevice>>;

// Returns the devices in bus order, slowly on a large machine. A probe uses ProbeContext instead.
std::vector<PciDevice> ListPciDevices(Os& os);

}  // namespace accelstat
