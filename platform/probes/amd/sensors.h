// Reads the files of an amdgpu device that ask its firmware. Each such read wakes a sleeping card
// up to Linux 6.12, and keeps an awake one from sleeping, so SleepGuard must allow it first.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/sensors.h"
#include "platform/os/os.h"
#include "platform/probes/amd/gpu_metrics.h"
#include "util/rate_limiter.h"

namespace accelstat::amd {

// The range of a pp_dpm_* file, whose lines look like `1: 848Mhz *`.
struct ClockRange {
  double lowest_hertz = 0;
  double highest_hertz = 0;
};
std::optional<ClockRange> ParseClockLevels(std::string_view text);

// One round of reads. A figure that is missing has the cause in its place.
struct SensorValues {
  absl::StatusOr<GpuMetrics> metrics;
  absl::StatusOr<double> gpu_ratio;
  absl::StatusOr<double> video_ratio;
  absl::StatusOr<double> memory_ratio;  // Of the memory controller.
  absl::StatusOr<double> gpu_watts;
  std::optional<double> package_watts;
  std::optional<double> limit_watts;
  absl::StatusOr<Clock> shader_clock;
  absl::StatusOr<Clock> memory_clock;
  bool memory_clock_is_lowest = false;
  absl::StatusOr<Gauges> temperatures_celsius;
  bool hotspot_is_hot = false;
  Gauges fans_rpm;
};

// Returns values that are all missing for one cause.
SensorValues NoSensorValues(const absl::Status& cause);

class Sensors {
 public:
  Sensors(Os& os, const DrmDevice& device);

  // Finds the hwmon folder. This wakes nothing.
  void Discover();
  bool is_apu() const { return is_apu_; }

  SensorValues Read();

 private:
  absl::StatusOr<GpuMetrics> ReadMetrics();
  absl::StatusOr<double> ReadPercent(const char* file, std::optional<double> from_table);
  absl::StatusOr<double> ReadHwmon(const char* file, double raw_per_unit, double most);
  void ReadPower(const GpuMetrics& table, SensorValues& values);
  void ReadClocks(const GpuMetrics& table, SensorValues& values);
  void ReadTemperaturesAndFans(const GpuMetrics& table, SensorValues& values);

  Os& os_;
  const std::string folder_;
  const uint16_t pci_device_;
  RateLimiter discovery_{absl::Seconds(30)};
  std::string hwmon_;
  bool is_apu_ = false;
  std::vector<Sensor> thermometers_;
  std::vector<Sensor> fans_;

  // These change only when someone tunes the card.
  RateLimiter limits_{absl::Seconds(30)};
  std::optional<ClockRange> shader_range_;
  std::optional<ClockRange> memory_range_;
  std::optional<double> limit_watts_;
  std::optional<double> hotspot_limit_celsius_;
};

}  // namespace accelstat::amd
