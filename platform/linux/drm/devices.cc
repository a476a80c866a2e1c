#include "platform/linux/drm/devices.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/linux/drm/drivers.h"
#include "platform/linux/pci_names.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

struct NodeKind {
  const char* class_folder;
  std::string_view prefix;
  std::string_view dev_folder;
};
constexpr NodeKind kNodeKinds[] = {{"/sys/class/drm", "card", "/dev/dri/"},
                                   {"/sys/class/drm", "renderD", "/dev/dri/"},
                                   {"/sys/class/accel", "accel", "/dev/accel/"}};

absl::StatusOr<DrmDevice> ReadUevent(Os& os, const std::string& folder) {
  const std::string path = folder + "/device/uevent";
  const absl::StatusOr<std::string> uevent = ReadFile(os, path);
  if (!uevent.ok()) return uevent.status();
  // Ignore an incomplete last line: a truncated address would look like a new device.
  const std::string_view text = std::string_view(*uevent).substr(0, uevent->rfind('\n') + 1);
  const auto value = [&](std::string_view key) {
    return std::string(FindValue(text, key, '=').value_or(""));
  };
  DrmDevice device{.bus_id = value("PCI_SLOT_NAME"),
                   .folder = folder,
                   .driver = value("DRIVER"),
                   .pci = ParsePciId(value("PCI_ID")),
                   .compatible = value("OF_COMPATIBLE_0")};
  if (device.driver.empty()) return absl::NotFoundError(absl::StrCat(path, " names no driver"));
  if (device.bus_id.empty()) {
    const absl::StatusOr<std::string> link = os.ReadLink(folder + "/device");
    device.bus_id = link.ok() ? std::string(BaseName(*link)) : value("OF_FULLNAME");
  }
  if (device.bus_id.empty()) {
    if (!value("PCI_CLASS").empty() || device.pci)
      return ParseError(path, "the PCI address is missing");
    device.bus_id = device.driver;
  }
  return device;
}

}  // namespace

std::string DrmDevice::WorkNode() const {
  for (const std::string& node : nodes) {
    if (!BaseName(node).starts_with("card")) return node;
  }
  return "";
}

DrmDevices FindDrmDevices(Os& os) {
  DrmDevices found;
  const auto succeeded = [&](const absl::Status& status) {
    if (!absl::IsNotFound(status)) KeepWorst(found.failure, status);
    return status.ok();
  };
  for (const NodeKind& kind : kNodeKinds) {
    const auto names = ListNumbered(os, kind.class_folder, kind.prefix);
    if (!succeeded(names.status())) continue;
    for (const std::string& name : *names) {
      absl::StatusOr<DrmDevice> device = ReadUevent(os, absl::StrCat(kind.class_folder, "/", name));
      if (!succeeded(device.status())) continue;
      auto known =
          std::find_if(found.devices.begin(), found.devices.end(),
                       [&](const DrmDevice& other) { return other.bus_id == device->bus_id; });
      if (known == found.devices.end()) known = found.devices.insert(known, *std::move(device));
      known->nodes.push_back(absl::StrCat(kind.dev_folder, name));
    }
  }
  return found;
}

DeviceReading DescribeDevice(Os& os, const DrmDevice& device) {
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

bool IsOnlyADisplay(Os& os, const DrmDevice& device) {
  if (device.driver == "vmwgfx" || device.driver == "rockchip-drm") return true;
  if (!device.driver.starts_with("virtio")) return false;
  // With feature bit 0, VIRTIO_GPU_F_VIRGL, the guest's work runs on the host's GPU.
  std::string folder = device.folder + "/device";
  for (const std::string& name : OrEmpty(ListNumbered(os, folder, "virtio"))) folder += "/" + name;
  return OrEmpty(ReadWord(os, folder + "/features")).starts_with('0');
}

bool ReportsNothingThroughDrm(const DrmDevice& device) {
  return device.driver == "nvidia" || device.driver == "RKNPU";
}

std::string NodeInSysfs(Os& os, const std::string& link, const std::string& node) {
  const absl::StatusOr<std::string> number = os.DeviceNumber(link);
  const absl::StatusOr<std::string> folder =
      number.ok() ? os.ReadLink("/sys/dev/char/" + *number) : number;
  if (!folder.ok()) return node;
  return absl::StrCat(node.substr(0, node.rfind('/') + 1), BaseName(*folder));
}

absl::StatusOr<std::vector<std::string>> ListXeGts(Os& os, const DrmDevice& device) {
  const auto tiles = ListNumbered(os, device.folder + "/device", "tile");
  if (!tiles.ok()) return tiles.status();
  std::vector<std::string> gts;
  for (const std::string& tile : *tiles) {
    const std::string folder = absl::StrCat(device.folder, "/device/", tile);
    const auto names = ListNumbered(os, folder, "gt");
    if (!names.ok()) return names.status();
    for (const std::string& name : *names) gts.push_back(absl::StrCat(folder, "/", name));
  }
  return gts;
}

std::vector<std::string> ListEngineClasses(Os& os, const DrmDevice& device) {
  // The names are from i915's sysfs_engines.c (rcs0, vcs1) and xe_hw_engine_class_sysfs.c (rcs).
  std::vector<std::string> folders;
  if (device.driver == "i915") folders.push_back(device.folder + "/engine");
  if (device.driver == "xe") {
    for (const std::string& gt : OrEmpty(ListXeGts(os, device))) folders.push_back(gt + "/engines");
  }
  std::set<std::string> classes;
  for (const std::string& folder : folders) {
    for (const std::string& name : OrEmpty(os.List(folder))) {
      const std::string word = name.substr(0, name.find_first_of("0123456789"));
      // The driver uses the other engines itself, and no client reports time on them.
      std::string known = EngineClass(FindDriver(device.driver), "gpu", word);
      if (known != word) classes.insert(std::move(known));
    }
  }
  return {classes.begin(), classes.end()};
}

}  // namespace accelstat
