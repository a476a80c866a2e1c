// Reads one GPU on the i915 or xe driver. The DRM probe reads the GPU's clients.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/linux/drm/sleep_guard.h"
#include "platform/linux/rapl.h"
#include "platform/probes/intel/engine_counters.h"
#include "platform/probes/intel/gt.h"
#include "platform/probes/intel/hwmon.h"
#include "platform/process/process_scanner.h"
#include "util/rate_limiter.h"

namespace accelstat {

class IntelGpu {
 public:
  IntelGpu(Os& os, SleepGuard& guard, ProcessScanner& scanner, const DrmDevice& device,
           bool use_xe_pmu);

  // Adds the device and its sources to `out`.
  void Read(Readings& out);

 private:
  // The values whose files wake the GPU. They are repeated until those files are read again.
  struct AwakeValues {
    DeviceReading values;
    std::vector<Source> sources;
  };

  void ReadWakingFiles();
  std::optional<double> ActiveSecondsSinceLastCall();
  absl::Status ReadClocks(DeviceReading& values);
  absl::Status ReadAwakeTime(uint64_t epoch, AwakeValues& awake);
  void ReadHwmon(uint64_t epoch, AwakeValues& awake);
  void ReadVram(AwakeValues& awake);
  Source ReadEngines(std::vector<EngineReading>& engines);
  void SetSuspendedValues(DeviceReading& values) const;
  Source DiagnoseSource(const char* name, const absl::Status& status, Advice advice) const;
  std::string PartName(const Gt& gt) const { return gts_.size() > 1 ? gt.name() : ""; }

  Os& os_;
  SleepGuard& guard_;
  ProcessScanner& scanner_;
  const DrmDevice device_;
  const DeviceReading identity_;
  const uint64_t first_epoch_;  // Higher than any epoch before the driver was last bound.
  uint64_t last_epoch_ = first_epoch_;
  const bool use_pmu_;
  const bool virtual_function_;
  bool integrated_;

  RateLimiter gt_discovery_{absl::Seconds(30)};
  RateLimiter hwmon_discovery_{absl::Seconds(30)};
  RateLimiter vram_query_{absl::Milliseconds(1900)};
  std::vector<Gt> gts_;
  absl::Status gts_found_;
  absl::StatusOr<GpuHwmon> hwmon_;
  DeviceReading power_limits_;
  absl::Status power_limits_read_;
  absl::StatusOr<Memory> vram_;
  absl::Status may_query_vram_;
  EngineCounters counters_;
  Rapl rapl_;
  std::optional<AwakeValues> last_awake_;

  std::optional<uint64_t> active_millis_;  // At the last read while awake or suspended.
};

}  // namespace accelstat
