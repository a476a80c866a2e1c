// One NPU on intel_vpu. Its node is never opened: each open takes one of a few contexts.
#pragma once

#include <optional>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"
#include "platform/probes/intel/intel_device.h"
#include "platform/probes/intel/pmt.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat {

class IntelNpu final : public IntelDevice {
 public:
  IntelNpu(Os& os, const DrmDevice& device);

  void Read(Readings& out) override;

 private:
  absl::Status ReadBusy(DeviceReading& values);
  absl::Status ReadAwake(DeviceReading& values);
  absl::Status ReadMemory(DeviceReading& values);
  absl::Status ReadClock(std::optional<double> work_point_hertz, DeviceReading& values);

  Os& os_;
  const std::string folder_;
  const DeviceReading identity_;
  // The file takes the lock under which jobs are submitted, so the kernel asks for one read a
  // second. A sample that is a little early must still get its turn.
  RateLimiter reading_busy_{absl::Milliseconds(950)};
  absl::StatusOr<Count> busy_;
  NpuPmt pmt_;
};

}  // namespace accelstat
