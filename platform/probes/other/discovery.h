// Finds the accelerators that the drm probe does not read, without waking or opening any.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/probes/other/kinds.h"

namespace accelstat::other {

inline constexpr char kUsbNodes[] = "/dev/bus/usb/";
inline constexpr char kVfioNodes[] = "/dev/vfio/";

struct Accelerator {
  DeviceReading reading;
  std::string cause;  // Why there are no figures, and what would give some.
  std::string cure;
  const Kind* kind = nullptr;   // Set if the kind's nodes may lead to this device.
  std::set<std::string> nodes;  // The nodes that are known to lead to it.
  bool from_node = false;       // Only a node says that it exists.
};

using Accelerators = std::map<std::string, Accelerator>;  // By bus id.

class Discovery {
 public:
  Discovery(Os& os, std::span<const Kind> kinds, bool drm_left_out)
      : os_(os), kinds_(kinds), drm_left_out_(drm_left_out) {}

  // A node in `held` that leads to no device in sysfs gets a device of its own. This is slow.
  Accelerators Find(const std::vector<PciDevice>& pci, const std::vector<DrmDevice>& drm,
                    const std::set<std::string>& held);

 private:
  void AddPci(const PciDevice& device, Accelerators& found);
  void AddDrm(const DrmDevice& device, Accelerators& found);
  void AddAccelClass(const std::vector<DrmDevice>& drm, Accelerators& found);
  void AddUsb(Accelerators& found);
  void AddNode(const std::string& node, const Kind& kind, Accelerators& found);

  Os& os_;
  const std::span<const Kind> kinds_;
  const bool drm_left_out_;
  std::map<std::string, std::string> models_;  // By PCI id, since pci.ids is slow to search.
};

// Returns the devices that a node of `kind` may lead to.
std::vector<const Accelerator*> Candidates(const Accelerators& devices, const Kind& kind);

bool HasNode(const std::vector<DrmDevice>& devices, const std::string& node);

// Returns the folder in /sys/class that describes a node of `kind`.
std::string ClassFolder(const Kind& kind, const std::string& node);

}  // namespace accelstat::other
