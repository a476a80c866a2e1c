#include "platform/probes/intel/readiness.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/linux/pci_names.h"
#include "platform/linux/pmu.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr std::string_view kLibraryFolders[] = {
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/snap/intel-npu-driver/current/usr/lib/x86_64-linux-gnu"};

// Returns the path of the first library in `names` that is installed.
absl::StatusOr<std::string> FindLibrary(Os& os, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (const std::string_view folder : kLibraryFolders) {
      std::string path = absl::StrCat(folder, "/", name);
      if (os.ReadLink(path).ok() || os.Read(path, 0, 0).ok()) return path;
    }
  }
  return absl::NotFoundError(absl::StrCat(*names.begin(), " is not among the system's libraries"));
}

absl::StatusOr<std::string> FindOpenCl(Os& os) {
  const absl::StatusOr<std::vector<std::string>> names = os.List("/etc/OpenCL/vendors");
  if (!names.ok()) return names.status();
  for (const std::string& name : *names) {
    // Intel's OpenCL runtime for the CPU registers here too, but names another library.
    std::string path = "/etc/OpenCL/vendors/" + name;
    if (absl::StrContains(OrEmpty(ReadWord(os, path)), "libigdrcl")) return path;
  }
  return absl::NotFoundError("no file in /etc/OpenCL/vendors names libigdrcl");
}

void CheckDevice(Os& os, const DrmDevice& device, std::vector<Source>& sources) {
  const std::string node = device.WorkNode();
  const std::string may_open = absl::StrCat("this user may open ", node);
  sources.push_back(Diagnose(
      "access for workloads",
      node.empty() ? absl::NotFoundError("the device has no render node") : os.CheckAccess(node),
      {may_open,
       "In a container, pass the device in: docker run --device=/dev/dri --device=/dev/accel",
       InUnprivilegedContainer(os)
           ? "On the host, give the node to a group that is mapped into this LXC guest."
           : "Join the render group, and log in again: sudo usermod -aG render $USER"},
      device.bus_id));

  const auto add = [&](const char* name, const absl::StatusOr<std::string>& path,
                       std::string_view what) {
    const std::string cure =
        absl::StrCat("Unless the workload brings its own, as in a container, install ", what);
    sources.push_back(Diagnose(name, path.status(), {OrEmpty(path), cure}, device.bus_id));
  };
  const bool npu = device.driver == "intel_vpu";
  absl::StatusOr<std::string> level_zero =
      npu ? FindLibrary(os, {"libze_intel_npu.so.1", "libze_intel_vpu.so.1"})
          : FindLibrary(os, {"libze_intel_gpu.so.1"});
  if (const auto loader = FindLibrary(os, {"libze_loader.so.1"}); level_zero.ok() && !loader.ok()) {
    level_zero = loader;
  }
  add("Level Zero runtime", level_zero,
      npu ? "intel-level-zero-npu from Intel's linux-npu-driver, and the loader (libze1)."
          : "libze1 and libze-intel-gpu1, or the packages of Intel's compute-runtime.");
  if (!npu) add("OpenCL runtime", FindOpenCl(os), "the runtime: sudo apt install intel-opencl-icd");
}

void CheckUnbound(Os& os, const std::vector<DrmDevice>& devices,
                  const std::vector<PciDevice>& pci_devices, std::vector<Source>& sources) {
  for (const auto& [address, id, class_code, driver] : pci_devices) {
    constexpr uint32_t kDisplayClass = 3;
    const bool accelerator = class_code >> 16U == kDisplayClass || IsIntelNpu(id);
    const auto has_address = [&at = address](const DrmDevice& device) {
      return device.bus_id == at;
    };
    if (PciVendor(id) != "intel" || !accelerator ||
        std::any_of(devices.begin(), devices.end(), has_address))
      continue;
    const std::string modprobe = IsIntelNpu(id) ? "intel_vpu" : "-a i915 xe";
    sources.push_back(
        {.name = "driver",
         .state = SourceState::kAbsent,
         .detail = absl::StrCat(PciModel(os, id),
                                driver.empty() ? " has no driver bound" : " is bound to ", driver,
                                ", so no workload here can use it"),
         .cure = driver == "vfio-pci"
                     ? "The device is reserved for a virtual machine. Run accelstat there."
                     : absl::StrCat(
                           "Try: sudo modprobe ", modprobe,
                           ". A recent chip may need a newer kernel or firmware: see sudo dmesg."),
         .device = address});
  }
}

bool InWsl(Os& os) {
  return !absl::IsNotFound(os.CheckAccess("/dev/dxg")) ||
         absl::StrContainsIgnoreCase(OrEmpty(ReadWord(os, "/proc/sys/kernel/osrelease")),
                                     "microsoft") ||
         absl::StrContainsIgnoreCase(OrEmpty(ReadFile(os, "/proc/version")), "-microsoft");
}

}  // namespace

std::vector<Source> CheckReadiness(Os& os, const std::vector<DrmDevice>& devices,
                                   const std::vector<PciDevice>& pci_devices) {
  std::vector<Source> sources;
  for (const DrmDevice& device : devices) CheckDevice(os, device, sources);
  CheckUnbound(os, devices, pci_devices, sources);
  if (devices.empty() && InWsl(os)) {
    sources.push_back(
        {.name = "WSL2",
         .state = SourceState::kAbsent,
         .detail = "the GPU's driver runs in Windows, which hides its counters from Linux",
         .cure = "Workloads can use the GPU, but only Windows' Task Manager shows its load."});
  }
  if (!devices.empty() && InUnprivilegedContainer(os)) {
    sources.push_back(
        {.name = "the host's counters",
         .state = SourceState::kDenied,
         .detail = "this is an unprivileged container, such as an LXC guest: even root cannot "
                   "read the PMU, energy counters and the host's processes",
         .cure = "Run accelstat on the host, which sees the guest's processes too."});
  }
  if (sources.empty()) {
    sources.push_back(
        {.name = "devices", .state = SourceState::kAbsent, .detail = "no Intel GPU or NPU"});
  }
  return sources;
}

}  // namespace accelstat
