// Reads AMD's Radeon cards, Ryzen APUs and Ryzen AI NPUs, and lists the processes that use ROCm.

#include <list>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/linux/drm/drivers.h"
#include "platform/probe.h"
#include "platform/probes/amd/gpu.h"
#include "platform/probes/amd/kfd.h"
#include "platform/probes/amd/npu.h"
#include "platform/process/holder_tracker.h"
#include "util/status.h"

namespace accelstat {
namespace amd {
namespace {

std::vector<DrmDevice> DevicesOfFamily(std::vector<DrmDevice> devices, std::string_view family) {
  std::erase_if(devices, [&](const DrmDevice& device) {
    const Driver& driver = FindDriver(device.driver);
    return driver.vendor != "amd" || driver.family != family;
  });
  return devices;
}

// Keeps the readers of unchanged devices. A rebound or renumbered device gets a new reader.
template <typename Reader, typename... Arguments>
void UpdateReaders(const std::vector<DrmDevice>& devices, std::list<Reader>& readers,
                   Arguments&... arguments) {
  std::erase_if(readers,
                [&](const Reader& one) { return !absl::c_linear_search(devices, one.device()); });
  for (const DrmDevice& device : devices) {
    if (absl::c_none_of(readers, [&](const Reader& one) { return one.device() == device; })) {
      readers.emplace_back(arguments..., device);
    }
  }
}

class AmdProbe final : public Probe {
 public:
  explicit AmdProbe(ProbeContext context) : context_(std::move(context)) {}

  Readings Read() override {
    const auto [devices, failure] = context_.drm_devices->Get();
    const std::vector<DrmDevice> gpus = DevicesOfFamily(devices, "gpu");
    UpdateReaders(gpus, gpus_, os_, *context_.sleep_guard);
    UpdateReaders(DevicesOfFamily(devices, "npu"), npus_, os_);
    const bool present = !gpus_.empty() || !npus_.empty();
    // Loads and power are samples, which must be taken in every interval.
    Readings out{.present = present, .can_wait = !present};
    // If the listing failed, a device that seems to be missing may exist.
    if (!failure.ok()) out.sources.push_back(Diagnose(std::string(kDevicesSource), failure, {}));

    absl::StatusOr<GpuMetrics> apu = absl::NotFoundError("amdgpu does not drive this APU's GPU");
    if (!gpus.empty()) {
      const RocmUses rocm = kfd_.Read(os_, gpus);
      for (Gpu& gpu : gpus_) {
        const auto is_here = [&](const RocmUse& use) { return use.bus_id == gpu.device().bus_id; };
        gpu.Read(absl::c_any_of(rocm.uses, is_here), out);
        if (gpu.is_apu()) apu = gpu.metrics();
      }
      AddRocmClients(rocm.uses, rocm.failure, out);
    }
    for (Npu& npu : npus_) npu.Read(apu, out);
    for (DeviceReading& device : out.devices) {
      device.accounting.users_hidden = context_.options.left_out.contains("drm");
    }
    return out;
  }

 private:
  void AddRocmClients(const std::vector<RocmUse>& uses, absl::Status status, Readings& out) {
    std::vector<int> pids;
    pids.reserve(uses.size());
    for (const RocmUse& use : uses) pids.push_back(use.pid);
    const std::shared_ptr<const ScanResult> scan =
        pids.empty() ? context_.scanner->ScanKnownHolders() : context_.scanner->Scan(pids);
    if (status.ok() && scan->container_pids) {
      status = absl::PermissionDeniedError("KFD gives the host's pids, which this container lacks");
    }
    for (const FollowedProcess& process : scan->processes) {
      for (const RocmUse& use : uses) {
        if (!scan->container_pids && process.owner.pid == use.pid) AddRocmClient(process, use, out);
      }
    }
    holders_.AddOwners(*scan, out);
    out.sources.push_back(Diagnose(
        "ROCm processes", status,
        {.gives = "KFD gives their memory, but not their time",
         .if_absent = "ROCm cannot run on this kernel.",
         .if_denied = "Give the container the host's pid namespace, /dev/kfd and /dev/dri."}));
  }

  void AddRocmClient(const FollowedProcess& process, const RocmUse& use, Readings& out) {
    ClientReading& client = holders_.AddClient(process, use.bus_id, os_.Now(), out);
    client.id = absl::StrCat("kfd ", client.id);
    client.uncounted = true;
    client.repeats_memory = true;  // fdinfo may show the same buffers.
    for (const Gpu& gpu : gpus_) {
      if (gpu.device().bus_id == use.bus_id && use.vram_bytes) {
        client.memory = {{"rocm", gpu.rocm_location(), *use.vram_bytes}};
      }
    }
  }

  const ProbeContext context_;
  Os& os_ = *context_.os;
  std::list<Gpu> gpus_;
  std::list<Npu> npus_;
  Kfd kfd_;
  HolderTracker holders_;
};

}  // namespace
}  // namespace amd

ProbeSpec AmdProbeSpec() {
  return {.name = "amd",
          .families = {"gpu", "npu"},
          .redaction = {.binary_requests = {"*/gpu_metrics", "*/gpu_metrics *"},
                        .rewrite = amd::RedactTopology},
          .make = MakeOnLinux<amd::AmdProbe>};
}

}  // namespace accelstat
