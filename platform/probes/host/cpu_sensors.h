// The CPUs' temperatures, from hwmon or else from thermal zones.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

class CpuSensors {
 public:
  // Degrees Celsius by the kernel's name for the sensor.
  absl::StatusOr<Gauges> Read(Os& os);

 private:
  void FindInHwmon(Os& os);
  void FindInThermalZones(Os& os);
  void Add(const std::string& name, const std::string& path);

  // Keeps the reason for what it cannot get, so that a refusal is not taken for an absence.
  template <typename T>
  T Noting(absl::StatusOr<T> result) {
    if (!absl::IsNotFound(result.status())) KeepWorst(find_failure_, result.status());
    return std::move(result).value_or(T());
  }

  RateLimiter finding_{absl::Seconds(30)};
  absl::Status find_failure_;
  std::map<std::string, std::string> paths_;  // By sensor name.
};

}  // namespace accelstat
