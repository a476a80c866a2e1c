// One GPU on i915 or xe: all but its clients, which the DRM probe reads.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/drm/sleep_guard.h"
#include "platform/linux/rapl.h"
#include "platform/probes/intel/engine_counters.h"
#include "platform/probes/intel/gt.h"
#include "platform/probes/intel/hwmon.h"
#include "platform/probes/intel/intel_device.h"
#include "util/rate_limiter.h"

namespace accelstat {

class IntelGpu final : public IntelDevice {
 public:
  IntelGpu(Os& os, SleepGuard& guard, const DrmDevice& device, bool use_xe_pmu);

  void Read(Readings& out) override;

 private:
  // What only a read that wakes the GPU gives. It stands until the next such read.
  struct Waking {
    DeviceReading values;
    std::vector<Source> sources;
  };

  void ReadWaking();
  std::optional<double> ActiveSecondsSinceLastCall();
  absl::Status ReadClocks(DeviceReading& values) const;
  absl::Status ReadAwake(uint64_t epoch, Waking& waking);
  void ReadHwmon(uint64_t epoch, Waking& waking);
  void ReadVram(Waking& waking);
  Source ReadEngines(std::vector<EngineReading>& engines);
  void ShowAsleep(DeviceReading& values) const;
  Source Report(const char* name, const absl::Status& status, Advice advice) const;
  std::string PartOf(const Gt& gt) const { return gts_.size() > 1 ? gt.name() : ""; }

  Os& os_;
  SleepGuard& guard_;
  const DrmDevice device_;
  const DeviceReading identity_;
  const uint64_t first_epoch_;  // Above every epoch of an earlier binding of the driver.
  const bool use_pmu_;
  const bool virtual_function_;
  bool integrated_;

  RateLimiter finding_gts_{absl::Seconds(30)};
  RateLimiter finding_hwmon_{absl::Seconds(30)};
  RateLimiter asking_vram_{absl::Milliseconds(1900)};
  std::vector<Gt> gts_;
  absl::Status gts_found_;
  absl::StatusOr<GpuHwmon> hwmon_;
  absl::StatusOr<Memory> vram_;
  EngineCounters counters_;
  Rapl rapl_;
  std::optional<Waking> waking_;

  std::optional<uint64_t> active_millis_;  // At the last waking read or sample asleep.
};

}  // namespace accelstat
