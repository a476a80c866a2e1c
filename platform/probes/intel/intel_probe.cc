// Intel's GPUs and NPUs.
#include <algorithm>
#include <utility>
#include <vector>

#include "platform/linux/drm/devices.h"
#include "platform/linux/drm/drivers.h"
#include "platform/probe.h"
#include "platform/probes/intel/gpu.h"
#include "platform/probes/intel/npu.h"
#include "platform/probes/intel/readiness.h"

namespace accelstat {
namespace {

class IntelProbe final : public Probe {
 public:
  explicit IntelProbe(const ProbeContext& context)
      : os_(context.os),
        guard_(context.sleep_guard),
        use_xe_pmu_(context.options.intrusive.contains("xe_pmu")) {}

  Readings Read() override {
    due_ = os_->Now();  // In case this throws.
    DrmDevices found = FindDrmDevices(*os_);
    std::erase_if(found.devices, [](const DrmDevice& device) {
      return FindDriver(device.driver).vendor != "intel";
    });
    const bool changed = found.devices != devices_;
    if (changed) Replace(std::move(found.devices));
    if (checking_.Due(os_->Now()) || changed) readiness_ = CheckReadiness(*os_, devices_);

    Readings readings{.present = !devices_.empty()};
    for (const std::unique_ptr<IntelDevice>& reader : readers_) reader->Read(readings);
    absl::Duration pause = absl::InfiniteDuration();
    for (const DrmDevice& device : devices_) pause = std::min(pause, guard_->LongestPause(device));
    readings.can_wait = pause == absl::InfiniteDuration();
    due_ = os_->Now() + pause;
    // Where devices cannot be listed, nothing can be said to be missing.
    if (!found.failure.ok()) readings.sources.push_back(Diagnose("devices", found.failure, {}));
    if (found.failure.ok() || !devices_.empty()) {
      readings.sources.insert(readings.sources.end(), readiness_.begin(), readiness_.end());
    }
    return readings;
  }

  bool PollUnchanged() override { return os_->Now() < due_; }

 private:
  // A device that was rebound or renumbered is read afresh.
  void Replace(std::vector<DrmDevice> devices) {
    std::vector<std::unique_ptr<IntelDevice>> readers;
    for (const DrmDevice& device : devices) {
      const auto known = std::find(devices_.begin(), devices_.end(), device);
      if (known != devices_.end()) {
        readers.push_back(std::move(readers_[known - devices_.begin()]));
      } else if (FindDriver(device.driver).family == "npu") {
        readers.push_back(std::make_unique<IntelNpu>(*os_, device));
      } else {
        readers.push_back(std::make_unique<IntelGpu>(*os_, *guard_, device, use_xe_pmu_));
      }
    }
    devices_ = std::move(devices);
    readers_ = std::move(readers);
  }

  std::shared_ptr<Os> os_;
  std::shared_ptr<SleepGuard> guard_;
  bool use_xe_pmu_;
  std::vector<DrmDevice> devices_;
  std::vector<std::unique_ptr<IntelDevice>> readers_;  // One for each of the devices.
  Instant due_;
  RateLimiter checking_{absl::Minutes(5)};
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
