#include "platform/probes/other/discovery.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "platform/linux/pci_names.h"
#include "platform/os/files.h"

namespace accelstat::other {
namespace {

Accelerator Describe(std::string bus_id, const Kind& kind) {
  return {.reading = {.bus_id = std::move(bus_id),
                      .family = kind.family,
                      .vendor = kind.vendor,
                      .model = kind.model,
                      .driver = kind.driver,
                      .numbered_last = true,
                      .placeholder = true},
          .cause = kind.cause,
          .cure = kind.cure};
}

// A virtual machine's process holds the node of the IOMMU group, or that of the device: see Linux's
// Documentation/driver-api/vfio.rst.
std::set<std::string> VfioNodes(Os& os, const std::string& address) {
  const std::string folder = "/sys/bus/pci/devices/" + address;
  std::set<std::string> nodes;
  if (const absl::StatusOr<std::string> group = os.ReadLink(folder + "/iommu_group"); group.ok()) {
    nodes.insert(absl::StrCat(kVfioNodes, BaseName(*group)));
  }
  for (const std::string& name : OrEmpty(ListNumbered(os, folder + "/vfio-dev", "vfio"))) {
    nodes.insert(absl::StrCat(kVfioNodes, "devices/", name));
  }
  return nodes;
}

}  // namespace

void Discovery::AddPci(const PciDevice& device, Accelerators& found) {
  const Kind* const kind = KindOfPciDevice(kinds_, device);
  const std::string family(kind != nullptr ? kind->family : FamilyOfPciClass(device));
  if (family.empty()) return;
  const Kind unknown{.vendor = std::string(PciVendor(device.id)), .family = family};
  Accelerator& added = found[device.address] =
      Describe(device.address, kind != nullptr ? *kind : unknown);
  DeviceReading& reading = added.reading;
  const std::string id = absl::StrFormat("%04x:%04x", device.id.vendor, device.id.device);
  if (!models_.contains(id)) models_[id] = PciModel(os_, device.id);
  reading.model = models_[id] == id && kind != nullptr ? kind->model + " " + id : models_[id];
  reading.hardware_id = id;
  reading.driver = device.driver;
  if (device.driver.empty()) {
    added.cause = "no driver is bound to the device, so no workload can use it";
    added.cure = "Install or load its driver, and look for errors: sudo dmesg";
  } else if (absl::StrContains(device.driver, "vfio") || device.driver == "pci-stub") {
    added.cause = "the device is bound to " + device.driver + ", for a virtual machine";
    added.cure = "Run accelstat in that virtual machine.";
    added.nodes = VfioNodes(os_, device.address);
  } else {
    added.kind = kind;
    // An unknown driver's nodes are unknown too, unless DRM turns out to list them.
    reading.accounting.users_hidden = kind == nullptr;
  }
}

void Discovery::AddDrm(const DrmDevice& device, Accelerators& found) {
  if (!drm_left_out_ && !ReportsNothingThroughDrm(device)) {
    found.erase(device.bus_id);
    return;
  }
  if (device.WorkNode().empty() || IsOnlyADisplay(os_, device)) return;
  const Kind* const kind = KindOfSysfsName(kinds_, device.driver);
  if (!found.contains(device.bus_id)) {
    const DeviceReading names = DescribeDevice(os_, device);
    const Kind unknown{.vendor = names.vendor, .family = names.family, .model = names.model};
    DeviceReading& reading =
        (found[device.bus_id] = Describe(device.bus_id, kind != nullptr ? *kind : unknown)).reading;
    reading.hardware_id = names.hardware_id;
    reading.driver = device.driver;
  }
  Accelerator& added = found[device.bus_id];
  if (kind != nullptr) added.kind = kind;
  added.nodes.insert(device.nodes.begin(), device.nodes.end());
  added.reading.accounting.users_hidden = false;
  // Release 0.1.0 listed every render node as a GPU.
  added.reading.numbered_last = drm_left_out_ || added.reading.family != "gpu";
  if (!ReportsNothingThroughDrm(device)) {
    added.cause = "--probes leaves out the drm probe, which reads this device";
    added.cure = "Add drm to --probes.";
  }
}

// DRM's listing lacks a node whose parent has no driver, as with Rockchip's mainline driver.
void Discovery::AddAccelClass(const std::vector<DrmDevice>& drm, Accelerators& found) {
  for (const std::string& name : OrEmpty(ListNumbered(os_, "/sys/class/accel", "accel"))) {
    const std::string node = "/dev/accel/" + name;
    if (HasNode(drm, node)) continue;
    const absl::StatusOr<std::string> parent = os_.ReadLink("/sys/class/accel/" + name + "/device");
    if (!parent.ok()) continue;
    const std::string bus_id(BaseName(*parent));
    const Kind* const kind = KindOfSysfsName(kinds_, bus_id);
    const Kind unknown{.family = "npu", .model = bus_id};
    Accelerator& added =
        found.try_emplace(bus_id, Describe(bus_id, kind != nullptr ? *kind : unknown))
            .first->second;
    added.nodes.insert(node);
    added.reading.accounting.users_hidden = false;
  }
}

// Coral's USB accelerator has no kernel driver. It changes its id and its node when it gets its
// firmware: see libedgetpu's driver/beagle/beagle_usb_driver_provider.cc.
void Discovery::AddUsb(Accelerators& found) {
  for (const std::string& port : OrEmpty(os_.List("/sys/bus/usb/devices"))) {
    if (absl::StrContains(port, ':') || port.starts_with("usb")) continue;  // Interfaces and hubs.
    const std::string uevent = OrEmpty(ReadFile(os_, "/sys/bus/usb/devices/" + port + "/uevent"));
    const std::string_view product = FindValue(uevent, "PRODUCT", '=').value_or("");
    if (!product.starts_with("1a6e/89a/") && !product.starts_with("18d1/9302/")) continue;
    const std::string bus_id = "usb-" + port;
    found[bus_id] =
        Describe(bus_id, {.vendor = "google", .family = "npu", .model = "Coral USB Accelerator"});
    found[bus_id].nodes = {absl::StrCat("/dev/", FindValue(uevent, "DEVNAME", '=').value_or(""))};
  }
}

void Discovery::AddNode(const std::string& node, const Kind& kind, Accelerators& found) {
  for (auto& [bus_id, known] : found) {
    if (known.nodes.contains(node)) return;
  }
  for (const Accelerator* candidate : Candidates(found, kind)) {
    // Each node of a card that sysfs does not show is a card of its own.
    if (!(kind.node_per_device && candidate->from_node && candidate->kind == &kind)) return;
  }
  std::string bus_id = node;
  if (!kind.sysfs_class.empty()) {
    const absl::StatusOr<std::string> parent = os_.ReadLink(ClassFolder(kind, node) + "/device");
    if (parent.ok()) bus_id = BaseName(*parent);
  }
  Accelerator& added = found.try_emplace(bus_id, Describe(bus_id, kind)).first->second;
  added.kind = &kind;
  added.nodes.insert(node);
  added.from_node = true;
}

Accelerators Discovery::Find(const std::vector<PciDevice>& pci, const std::vector<DrmDevice>& drm,
                             const std::set<std::string>& held) {
  Accelerators found;
  for (const PciDevice& device : pci) AddPci(device, found);
  for (const DrmDevice& device : drm) AddDrm(device, found);
  AddAccelClass(drm, found);
  AddUsb(found);
  // Sorted, so that the same node names a device each time.
  std::vector<std::string> names = OrEmpty(os_.List("/dev"));
  absl::c_sort(names);
  for (const std::string& name : names) {
    const Kind* const kind = KindOfNode(kinds_, "/dev/" + name);
    if (kind != nullptr && kind->listed_by_node) AddNode("/dev/" + name, *kind, found);
  }
  for (const std::string& node : held) {
    const Kind* const kind = KindOfNode(kinds_, node);
    if (kind != nullptr && !HasNode(drm, node)) AddNode(node, *kind, found);
  }
  return found;
}

std::vector<const Accelerator*> Candidates(const Accelerators& devices, const Kind& kind) {
  std::vector<const Accelerator*> same_kind;
  std::vector<const Accelerator*> on_chip;
  for (const auto& [bus_id, device] : devices) {
    if (device.kind == &kind) {
      same_kind.push_back(&device);
    } else if (device.from_node && kind.pci.vendor != 0 && device.kind->vendor == kind.vendor &&
               device.kind->family == kind.family) {
      on_chip.push_back(&device);  // A Jetson has a /dev/nvidia0 without having a card.
    }
  }
  return same_kind.empty() ? on_chip : same_kind;
}

bool HasNode(const std::vector<DrmDevice>& devices, const std::string& node) {
  return absl::c_any_of(
      devices, [&](const DrmDevice& device) { return absl::c_linear_search(device.nodes, node); });
}

std::string ClassFolder(const Kind& kind, const std::string& node) {
  // sysfs writes a slash in a device's name as an exclamation mark.
  return absl::StrCat("/sys/class/", kind.sysfs_class, "/",
                      absl::StrReplaceAll(absl::StripPrefix(node, "/dev/"), {{"/", "!"}}));
}

}  // namespace accelstat::other
