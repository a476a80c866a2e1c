// Finds DRM devices in sysfs, without waking them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/pci_bus.h"

namespace accelstat {

struct DrmDevice {
  std::string bus_id;  // The PCI address, or else the name of the platform device.
  std::string folder;  // The sysfs folder of the first node, such as /sys/class/drm/card1.
  std::string driver;
  std::optional<PciId> pci;
  std::string compatible;          // The first `compatible` name in the device tree.
  std::vector<std::string> nodes;  // Such as /dev/dri/card1 and /dev/dri/renderD128.

  // Returns the node through which work is submitted, or "" for a display-only device.
  std::string WorkNode() const;

  bool operator==(const DrmDevice&) const = default;
};

struct DrmDevices {
  std::vector<DrmDevice> devices;
  absl::Status failure;  // The worst error that may have hidden a device.
};

using SharedDrmDevices = SharedListing<DrmDevices>;

// Lists the devices. A probe calls ProbeContext::drm_devices instead.
DrmDevices FindDrmDevices(Os& os);

// Returns a reading with only the device's names filled in. This is slow, so keep the result.
DeviceReading DescribeDevice(Os& os, const DrmDevice& device);

// Returns true for a virtual machine's or a board's display that has a render node but is no
// accelerator. Other displays, such as ast, mgag200, qxl, bochs, hyperv_drm and simpledrm, have no
// WorkNode().
bool IsOnlyADisplay(Os& os, const DrmDevice& device);

// Returns true if the driver's fdinfo gives no figures, and its work can come through other nodes.
bool ReportsNothingThroughDrm(const DrmDevice& device);

// Returns the name in sysfs of the DRM node that the descriptor at `link` has open. A container may
// give a node the name of another GPU's node. Returns `node` if sysfs does not tell.
std::string NodeInSysfs(Os& os, const std::string& link, const std::string& node);

// Returns the engine classes that a device lists in sysfs. Only i915 and xe list any.
std::vector<std::string> ListEngineClasses(Os& os, const DrmDevice& device);

// Returns the folders of an xe device's GTs, which are its separately clocked parts.
absl::StatusOr<std::vector<std::string>> ListXeGts(Os& os, const DrmDevice& device);

}  // namespace accelstat
