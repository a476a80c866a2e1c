// Builds the readings of a Ryzen AI NPU. The DRM probe adds its clients.
//
// The NPU's own sensors are never read: its ioctl wakes the NPU, and each read of its hwmon files
// makes amd_pmf allocate a buffer that it keeps. The figures come from the APU's gpu_metrics.
#pragma once

#include <map>
#include <string>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"
#include "platform/probes/amd/gpu_metrics.h"

namespace accelstat::amd {

class Npu {
 public:
  Npu(Os& os, DrmDevice device);

  // Adds the device and its sources to `out`.
  void Read(const absl::StatusOr<GpuMetrics>& metrics, Readings& out);

  const DrmDevice& device() const { return device_; }

 private:
  absl::Status AddLoad(const GpuMetrics& table, bool suspended, DeviceReading& device);

  Os& os_;
  const DrmDevice device_;
  const DeviceReading identity_;
  bool load_has_moved_ = false;
  LoadIntegrator load_;
  RateIntegrator energy_;
  std::map<std::string, RateIntegrator> traffic_;
};

}  // namespace accelstat::amd
