// Reads the NPU's sensors from Intel's Platform Monitoring Technology (PMT).
#pragma once

#include <optional>
#include <string>

#include "metrics/counter.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

struct NpuTelemetry {
  Count energy;
  std::optional<double> celsius;
  std::optional<double> hertz;  // The last work point, even if the NPU is now powered down.
};

struct PmtLayout;

class NpuPmt {
 public:
  absl::StatusOr<NpuTelemetry> Read(Os& os);

 private:
  absl::Status Discover(Os& os);

  RateLimiter discovery_{absl::Seconds(30)};
  absl::Status found_;
  const PmtLayout* layout_ = nullptr;
  std::string folder_;
};

}  // namespace accelstat
