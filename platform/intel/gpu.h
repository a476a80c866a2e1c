// One GPU on i915 or xe: all but its clients, which the DRM probe reads.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/readings.h"
#include "platform/drm/devices.h"
#include "platform/drm/sleep_guard.h"
#include "platform/host/rapl.h"
#include "platform/intel/engine_counters.h"
#include "platform/intel/gt.h"
#include "platform/intel/hwmon.h"
#include "platform/intel/intel_device.h"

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
  double ActiveSecondsSinceLastCall();
  absl::Status ReadClocks(DeviceReading& values) const;
  absl::Status ReadAwake(int stretch, Waking& waking);
  void ReadHwmon(int stretch, Waking& waking);
  void ReadVram(Waking& waking);
  Source ReadEngines(std::vector<EngineReading>& engines);
  void ShowAsleep(DeviceReading& values) const;
  Source Report(const char* name, const absl::Status& status, Advice advice) const;
  std::string PartOf(const Gt& gt) const { return gts_.size() > 1 ? gt.name() : ""; }

  Os& os_;
  SleepGuard& guard_;
  const DrmDevice device_;
  const DeviceReading identity_;
  const std::string binding_;  // Part of the counts' ids: those of an earlier binding are others.
  const bool use_pmu_;
  const bool virtual_function_;
  bool integrated_;

  Every finding_gts_{absl::Seconds(30)};
  Every finding_hwmon_{absl::Seconds(30)};
  Every asking_vram_{absl::Milliseconds(1900)};
  std::vector<Gt> gts_;
  absl::Status gts_found_;
  absl::StatusOr<GpuHwmon> hwmon_;
  absl::StatusOr<Memory> vram_;
  EngineCounters counters_;
  Rapl rapl_;
  std::optional<Waking> waking_;
  int stretch_ = 0;
  std::optional<uint64_t> active_millis_;  // At the last waking read or sample asleep.
};

}  // namespace accelstat
