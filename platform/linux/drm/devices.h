// Finds DRM devices in sysfs. Nothing that is read here wakes one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/linux/pci_bus.h"
#include "platform/os/os.h"

namespace accelstat {

struct DrmDevice {
  std::string bus_id;  // The PCI address, else the platform's name for the device.
  std::string folder;  // Of its first node, such as /sys/class/drm/card1.
  std::string driver;
  std::optional<PciId> pci;
  std::string compatible;          // Its first name in the device tree.
  std::vector<std::string> nodes;  // Such as /dev/dri/card1 and /dev/dri/renderD128.

  // The node through which work is submitted. Empty for a device that only drives displays.
  std::string WorkNode() const;

  bool operator==(const DrmDevice&) const = default;
};

struct DrmDevices {
  std::vector<DrmDevice> devices;
  absl::Status failure;  // The worst reason why some may be missing.
};

DrmDevices FindDrmDevices(Os& os);

// The engine classes that a device lists in sysfs, as only i915 and xe do.
std::vector<std::string> ListEngineClasses(Os& os, const DrmDevice& device);

// The folders of an xe device's GTs, which are its separately clocked parts.
absl::StatusOr<std::vector<std::string>> ListXeGts(Os& os, const DrmDevice& device);

}  // namespace accelstat
