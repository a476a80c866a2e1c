// The temperature of the CPU or of the GPU.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat::apple {

// The mean of a block's sensors: they are many, and which is where is not known.
class Thermometer {
 public:
  static Thermometer OfCpu() { return {{"Tp", "Te"}, {"pACC MTR Temp", "eACC MTR Temp"}}; }
  static Thermometer OfGpu() { return {{"Tg"}, {"GPU MTR Temp"}}; }

  // Each sensor is a call to a coprocessor, so the value may be some seconds old.
  const absl::StatusOr<double>& Read(Os& os);

 private:
  Thermometer(std::vector<const char*> smc_keys, std::vector<const char*> hid_names)
      : smc_keys_(std::move(smc_keys)), hid_names_(std::move(hid_names)) {}

  absl::StatusOr<double> Measure(Os& os) const;

  std::vector<const char*> smc_keys_;  // These two are the starts of names.
  std::vector<const char*> hid_names_;
  RateLimiter reading_{absl::Seconds(3)};
  absl::StatusOr<double> celsius_;
};

}  // namespace accelstat::apple
