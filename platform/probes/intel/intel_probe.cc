// Reads Intel's GPUs and NPUs.
#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "platform/linux/drm/drivers.h"
#include "platform/probe.h"
#include "platform/probes/intel/gpu.h"
#include "platform/probes/intel/npu.h"
#include "platform/probes/intel/readiness.h"

namespace accelstat {
namespace {

using DeviceReader = std::function<void(Readings&)>;

class IntelProbe final : public Probe {
 public:
  explicit IntelProbe(ProbeContext context) : context_(std::move(context)), os_(*context_.os) {}

  Readings Read() override {
    next_read_ = os_.Now();  // If this read throws, the next poll must not skip a read.
    DrmDevices found = context_.drm_devices->Get();
    std::erase_if(found.devices, [](const DrmDevice& device) {
      return FindDriver(device.driver).vendor != "intel";
    });
    const bool changed = found.devices != devices_;
    if (changed) SetDevices(std::move(found.devices));
    if (readiness_check_.Due(os_.Now()) || changed) {
      readiness_ = CheckReadiness(os_, devices_, context_.pci_devices->Get());
    }

    Readings readings{.present = !devices_.empty()};
    for (const DeviceReader& read : readers_) read(readings);
    for (DeviceReading& device : readings.devices) {
      device.accounting.users_hidden = context_.options.left_out.contains("drm");
    }
    absl::Duration pause = absl::InfiniteDuration();
    for (const DrmDevice& device : devices_) {
      pause = std::min(pause, context_.sleep_guard->MaxReadInterval(device));
    }
    readings.can_wait = pause == absl::InfiniteDuration();
    next_read_ = os_.Now() + pause;
    // If the listing failed, a device that seems to be missing may exist.
    if (!found.failure.ok()) {
      readings.sources.push_back(Diagnose(std::string(kDevicesSource), found.failure, {}));
    }
    if (found.failure.ok() || !devices_.empty()) {
      readings.sources.insert(readings.sources.end(), readiness_.begin(), readiness_.end());
    }
    return readings;
  }

  bool PollUnchanged() override { return os_.Now() < next_read_; }

 private:
  // Keeps the readers of unchanged devices. A rebound or renumbered device gets a new reader.
  void SetDevices(std::vector<DrmDevice> devices) {
    std::vector<DeviceReader> readers;
    for (const DrmDevice& device : devices) {
      const auto known = std::find(devices_.begin(), devices_.end(), device);
      if (known != devices_.end()) {
        readers.push_back(std::move(readers_[known - devices_.begin()]));
      } else if (FindDriver(device.driver).family == "npu") {
        const auto npu = std::make_shared<IntelNpu>(os_, device);
        readers.emplace_back([npu](Readings& out) { npu->Read(out); });
      } else {
        const bool use_xe_pmu = context_.options.intrusive.contains("xe_pmu");
        const auto gpu = std::make_shared<IntelGpu>(os_, *context_.sleep_guard, *context_.scanner,
                                                    device, use_xe_pmu);
        readers.emplace_back([gpu](Readings& out) { gpu->Read(out); });
      }
    }
    devices_ = std::move(devices);
    readers_ = std::move(readers);
  }

  const ProbeContext context_;
  Os& os_;
  std::vector<DrmDevice> devices_;
  std::vector<DeviceReader> readers_;  // Parallel to `devices_`.
  Instant next_read_;
  RateLimiter readiness_check_{absl::Minutes(5)};
  std::vector<Source> readiness_;
};

}  // namespace

ProbeSpec IntelProbeSpec() {
  return {.name = "intel",
          .families = {"gpu", "npu"},
          .intrusive_sources = {"xe_pmu"},
          .redaction = {.binary_requests = {"*/telem", "*/telem *"}},
          .make = MakeOnLinux<IntelProbe>};
}

}  // namespace accelstat
