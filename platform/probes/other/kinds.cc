#include "platform/probes/other/kinds.h"

#include <fnmatch.h>

#include <cstdint>

#include "absl/algorithm/container.h"
#include "platform/linux/pci_names.h"

namespace accelstat::other {
namespace {

// From Linux's include/linux/pci_ids.h.
constexpr uint32_t kDisplayBaseClass = 0x03;
constexpr uint32_t kProcessingAcceleratorClass = 0x1200;
constexpr uint16_t kAmazon = 0x1d0f;

template <typename Test>
const Kind* FindKind(std::span<const Kind> kinds, Test test) {
  const auto found = absl::c_find_if(kinds, test);
  return found == kinds.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Kind> KnownKinds() {
  return {
      // NVIDIA's open-gpu-kernel-modules, kernel-open/nvidia/nv-procfs.c.
      {.vendor = "nvidia",
       .family = "gpu",
       .model = "NVIDIA GPU",
       .nodes = {"/dev/nvidia[0-9]*"},
       .node_per_device = true,
       .pci = {0x10de, 0},
       .sysfs_names = {"nvidia"},
       .cure = "nvidia-smi shows its load and its processes."},
      // nvgpu_devnode() in NVIDIA's nvgpu driver. Newer releases add the folder.
      {.vendor = "nvidia",
       .family = "gpu",
       .model = "Jetson GPU",
       .nodes = {"/dev/nvhost-gpu", "/dev/nvhost-*-gpu", "/dev/nvgpu", "/dev/nvgpu/*"},
       .listed_by_node = true,
       .cure = "tegrastats shows its load."},
      // These names are from listings of /dev on Jetson Orin boards, not from the driver.
      {.vendor = "nvidia",
       .family = "npu",
       .model = "Jetson DLA",
       .nodes = {"/dev/nvhost-nvdla[0-9]*", "/dev/nvhost-ctrl-nvdla[0-9]*"},
       .listed_by_node = true},
      // hailort-drivers: linux/pcie/src/pcie.c, and PCI_VENDOR_ID_HAILO. The name h1x, of
      // version 5.3, is from users' reports.
      {.vendor = "hailo",
       .family = "npu",
       .model = "Hailo NPU",
       .nodes = {"/dev/hailo[0-9]*", "/dev/h1x-[0-9]*"},
       .node_per_device = true,
       .pci = {0x1e60, 0},
       .sysfs_class = "hailo_chardev",
       .cure = "hailortcli monitor shows its load."},
      // hailort-drivers: the driver hailo_integrated_nnc, for the NPU inside a Hailo SoC.
      {.vendor = "hailo",
       .family = "npu",
       .model = "Hailo NPU",
       .nodes = {"/dev/hailo_integrated_nnc"},
       .listed_by_node = true},
      // Google's gasket-driver: src/apex_driver.c and src/gasket_core.c.
      {.vendor = "google",
       .family = "npu",
       .model = "Coral Edge TPU",
       .nodes = {"/dev/apex_[0-9]*"},
       .node_per_device = true,
       .pci = {0x1ac1, 0x089a},
       .sysfs_class = "apex"},
      // Linux's drivers/misc/fastrpc.c, for the compute DSP, and adsprpc_shared.h in Qualcomm's
      // kernels, whose node serves the audio and sensor DSPs too.
      {.vendor = "qualcomm",
       .family = "npu",
       .model = "Hexagon DSP",
       .nodes = {"/dev/fastrpc-cdsp*", "/dev/adsprpc-smd*"},
       .listed_by_node = true},
      // drivers/gpu/msm/adreno.h in Qualcomm's kernels.
      {.vendor = "qualcomm",
       .family = "gpu",
       .model = "Adreno GPU",
       .nodes = {"/dev/kgsl-3d0"},
       .listed_by_node = true},
      // Vivante's galcore driver. On NXP's i.MX 8M Plus, the NPU and the GPU share this node.
      {.vendor = "vivante",
       .family = "npu",
       .model = "Vivante NPU or GPU",
       .nodes = {"/dev/galcore"},
       .listed_by_node = true},
      // Arm's Ethos-U driver, which NXP's i.MX 93 uses: ethosu_device.c.
      {.vendor = "arm",
       .family = "npu",
       .model = "Ethos-U NPU",
       .nodes = {"/dev/ethosu[0-9]*"},
       .listed_by_node = true},
      // NXP's linux-imx, drivers/staging/neutron/.
      {.vendor = "nxp",
       .family = "npu",
       .model = "Neutron NPU",
       .nodes = {"/dev/neutron[0-9]*"},
       .listed_by_node = true},
      // Arm's kbase driver, as in platform/linux/mali/.
      {.vendor = "arm",
       .family = "gpu",
       .model = "Mali GPU",
       .nodes = {"/dev/mali[0-9]*"},
       .sysfs_class = "misc"},
      // Tenstorrent's tt-kmd: chardev.c and enumerate.h.
      {.vendor = "tenstorrent",
       .family = "npu",
       .model = "Tenstorrent",
       .nodes = {"/dev/tenstorrent/[0-9]*"},
       .node_per_device = true,
       .pci = {0x1e52, 0},
       .sysfs_class = "tenstorrent",
       .cure = "tt-smi shows its power and its clock."},
      // Linux's habanalabs driver, common/device.c. Newer versions use /dev/accel instead.
      {.vendor = "intel",
       .family = "npu",
       .model = "Gaudi",
       .nodes = {"/dev/hl[0-9]*"},
       .node_per_device = true,
       .pci = {0x1da3, 0},
       .sysfs_class = "habanalabs",
       .cure = "hl-smi shows its load."},
      // Rockchip's rknpu_drv.c, and Linux's drivers/accel/rocket/rocket_drv.c.
      {.vendor = "rockchip",
       .family = "npu",
       .model = "Rockchip NPU",
       .nodes = {"/dev/rknpu"},
       .listed_by_node = true,
       .sysfs_names = {"RKNPU", "rknn"}},
      // Microsoft's dxgkrnl driver. The one node leads to all the GPUs that Windows shares.
      {.vendor = "microsoft",
       .family = "gpu",
       .model = "WSL2 GPU",
       .driver = "dxgkrnl",
       .nodes = {"/dev/dxg"},
       .listed_by_node = true,
       .cause = "the GPU's driver runs in Windows, which hides its counters from Linux",
       .cure = "Windows' Task Manager shows its load."},
  };
}

const Kind* KindOfNode(std::span<const Kind> kinds, const std::string& node) {
  return FindKind(kinds, [&](const Kind& kind) {
    return absl::c_any_of(kind.nodes, [&](const std::string& glob) {
      return fnmatch(glob.c_str(), node.c_str(), 0) == 0;
    });
  });
}

const Kind* KindOfPciDevice(std::span<const Kind> kinds, const PciDevice& device) {
  return FindKind(kinds, [&](const Kind& kind) {
    // A GPU's vendor also makes the card's audio function, and bridges.
    return kind.pci.vendor != 0 && kind.pci.vendor == device.id.vendor &&
           (kind.pci.device == 0 || kind.pci.device == device.id.device) &&
           (kind.family != "gpu" || FamilyOfPciClass(device) == "gpu");
  });
}

const Kind* KindOfSysfsName(std::span<const Kind> kinds, std::string_view name) {
  return FindKind(kinds,
                  [&](const Kind& kind) { return absl::c_linear_search(kind.sysfs_names, name); });
}

std::string_view FamilyOfPciClass(const PciDevice& device) {
  // Other vendors' display controllers are those of BMCs and virtual machines, or have a render
  // node, by which the drm probe finds them.
  if (device.class_code >> 16U == kDisplayBaseClass) {
    return PciVendor(device.id).empty() ? "" : "gpu";
  }
  // Amazon's accelerators are known by their driver's numbers, so an address would not merge.
  const bool accelerator = device.class_code >> 8U == kProcessingAcceleratorClass;
  return accelerator && device.id.vendor != kAmazon ? "npu" : "";
}

}  // namespace accelstat::other
