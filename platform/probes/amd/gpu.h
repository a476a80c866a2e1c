// Builds the readings of one Radeon card, or of an APU's GPU. The DRM probe adds its clients.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "platform/linux/drm/sleep_guard.h"
#include "platform/probes/amd/sensors.h"

namespace accelstat::amd {

class Gpu {
 public:
  Gpu(Os& os, SleepGuard& guard, DrmDevice device);

  // Adds the device and its sources to `out`, and for an APU the figures of the whole package.
  // `held_by_rocm` says that a ROCm process uses the GPU, which keeps it awake anyway.
  void Read(bool held_by_rocm, Readings& out);

  const DrmDevice& device() const { return device_; }

  // These are as of the last Read().
  bool is_apu() const { return sensors_.is_apu(); }
  const absl::StatusOr<GpuMetrics>& metrics() const { return values_.metrics; }
  // Where the driver places what ROCm asks for as VRAM.
  Location rocm_location() const { return rocm_location_; }

 private:
  // Reads the sensors if that disturbs nothing. Returns whether the GPU is suspended.
  bool UpdateValues();
  void DropFalseValues(Instant now);
  void UpdateThrottling();
  absl::Status AddMemory(DeviceReading& device);
  void AddLoads(bool suspended, DeviceReading& device);
  void AddPackage(Readings& out);

  Os& os_;
  SleepGuard& guard_;
  const DrmDevice device_;
  const DeviceReading identity_;
  Sensors sensors_;
  SensorValues values_;  // Kept between the rounds in which an idle GPU is read.

  std::optional<int> sleep_count_;
  Instant latched_until_ = -absl::InfiniteDuration();
  Location rocm_location_ = Location::kDevice;
  std::map<std::string, uint64_t> throttle_counts_;
  std::map<std::string, bool> throttled_;

  LoadIntegrator gpu_load_;
  LoadIntegrator video_load_;
  RateIntegrator energy_;
  RateIntegrator package_energy_;
  std::map<std::string, RateIntegrator> dram_traffic_;
};

}  // namespace accelstat::amd
