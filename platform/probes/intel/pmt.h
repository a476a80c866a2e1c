// What the processor's telemetry (Intel PMT) says of the NPU.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "metrics/counter.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/os.h"
#include "util/rate_limiter.h"

namespace accelstat {

struct NpuTelemetry {
  Count energy;
  std::optional<double> celsius;
  std::optional<double> hertz;  // Of its last work point, even if it has been powered down since.
};

struct PmtLayout;

class NpuPmt {
 public:
  absl::StatusOr<NpuTelemetry> Read(Os& os);

 private:
  absl::Status Find(Os& os);

  RateLimiter finding_{absl::Seconds(30)};
  absl::Status found_;
  const PmtLayout* layout_ = nullptr;
  std::string path_;
};

}  // namespace accelstat
