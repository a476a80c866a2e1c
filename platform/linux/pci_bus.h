// The devices on the PCI bus, whether or not a driver has them. Listing them wakes none.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/os/os.h"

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

// In bus order. Slow on a large machine.
std::vector<PciDevice> ListPciDevices(Os& os);

}  // namespace accelstat
