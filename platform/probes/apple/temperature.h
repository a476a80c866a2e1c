// Reads the temperature of the CPU or the GPU.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

// Averages a block's many sensors, because their positions are undocumented.
class Thermometer {
 public:
  static Thermometer ForCpu() { return {{"Tp", "Te"}, {"pACC MTR Temp", "eACC MTR Temp"}}; }
  static Thermometer ForGpu() { return {{"Tg"}, {"GPU MTR Temp"}}; }

  // Returns degrees Celsius, cached for a few seconds because each sensor costs a coprocessor call.
  const absl::StatusOr<double>& Read(Os& os);

 private:
  Thermometer(std::vector<const char*> smc_prefixes, std::vector<const char*> hid_prefixes)
      : smc_prefixes_(std::move(smc_prefixes)), hid_prefixes_(std::move(hid_prefixes)) {}

  absl::StatusOr<double> Measure(Os& os) const;

  std::vector<const char*> smc_prefixes_;
  std::vector<const char*> hid_prefixes_;
  RateLimiter read_limiter_{absl::Seconds(3)};
  absl::StatusOr<double> celsius_;
};

}  // namespace accelstat::apple
