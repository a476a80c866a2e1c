#include "platform/linux/pci_bus.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"

namespace accelstat {

std::optional<PciId> ParsePciId(std::string_view text) {
  if (text.size() != 9 || text[4] != ':') return std::nullopt;
  const auto vendor = ParseInteger<uint16_t>(text.substr(0, 4), 16);
  const auto device = ParseInteger<uint16_t>(text.substr(5), 16);
  if (!vendor || !device) return std::nullopt;
  return PciId{*vendor, *device};
}

std::vector<PciDevice> ListPciDevices(Os& os) {
  std::vector<std::string> addresses = OrEmpty(os.List("/sys/bus/pci/devices"));
  std::sort(addresses.begin(), addresses.end());
  std::vector<PciDevice> devices;
  for (const std::string& address : addresses) {
    const std::string folder = "/sys/bus/pci/devices/" + address;
    const std::string uevent = OrEmpty(ReadFile(os, folder + "/uevent"));
    const auto value = [&](std::string_view key) {
      return FindValue(uevent, key, '=').value_or("");
    };
    // Each number also has a file of its own.
    const auto digits = [&](const char* file) {
      return std::string(absl::StripPrefix(OrEmpty(ReadWord(os, folder + file)), "0x"));
    };
    std::optional<PciId> id = ParsePciId(value("PCI_ID"));
    std::string class_code(value("PCI_CLASS"));
    if (!id) {
      id = ParsePciId(absl::StrCat(digits("/vendor"), ":", digits("/device")));
      class_code = digits("/class");
    }
    if (!id) continue;
    devices.push_back({address, *id, ParseInteger<uint32_t>(class_code, 16).value_or(0),
                       std::string(value("DRIVER"))});
  }
  return devices;
}

}  // namespace accelstat
