#include "platform/linux/drm/identity.h"

#include "absl/strings/str_cat.h"
#include "platform/linux/drm/drivers.h"
#include "platform/linux/pci_names.h"

namespace accelstat {

DeviceReading Identity(Os& os, const DrmDevice& device) {
  const Driver& driver = FindDriver(device.driver);
  DeviceReading reading{.bus_id = device.bus_id,
                        .hardware_id = device.compatible,
                        .family = std::string(driver.family),
                        .vendor = std::string(driver.vendor),
                        .model = device.compatible,
                        .driver = device.driver};
  if (reading.family.empty()) {
    reading.family = device.WorkNode().starts_with("/dev/accel/") ? "npu" : "gpu";
  }
  if (device.pci) {
    reading.hardware_id = absl::StrCat(device.pci->vendor, ":", device.pci->device);
    reading.model = PciModel(os, *device.pci);
    if (reading.vendor.empty()) reading.vendor = PciVendor(*device.pci);
  }
  return reading;
}

}  // namespace accelstat
