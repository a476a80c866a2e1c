// Reads one NPU on intel_vpu. Its node is never opened, because that takes one of few contexts.
#pragma once

#include <optional>

#include "platform/linux/drm/devices.h"
#include "platform/linux/runtime_pm.h"
#include "platform/probes/intel/pmt.h"
#include "util/rate_limiter.h"

namespace accelstat {

class IntelNpu {
 public:
  IntelNpu(Os& os, const DrmDevice& device);

  // Adds the device and its sources to `out`.
  void Read(Readings& out);

 private:
  absl::Status ReadBusy(DeviceReading& values);
  absl::Status ReadMemory(DeviceReading& values);
  absl::Status ReadClock(std::optional<double> work_point_hertz, DeviceReading& values);

  Os& os_;
  const std::string folder_;
  const RuntimePm power_;
  DeviceReading identity_;
  // Reading the busy time takes the lock for job submission, so the kernel asks for at most one
  // read a second. The period is a little shorter, so that an early sample is not skipped.
  RateLimiter busy_read_{absl::Milliseconds(950)};
  absl::StatusOr<Count> busy_;
  NpuPmt pmt_;
};

}  // namespace accelstat
