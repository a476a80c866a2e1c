// Parses one sample of powermetrics output.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"
#include "platform/probes/apple/energy_counters.h"

namespace accelstat::apple {

struct PowerSample {
  absl::Duration window;
  std::string model;
  ByRail<std::optional<double>> joules;
  std::optional<double> gpu_awake_ratio;
  std::optional<double> gpu_hertz;
  Gauges cluster_hertz;
  std::optional<int> cpus;
  std::optional<int> thermal_pressure;
  int truncated = 0;  // The number of truncated samples that preceded this one.
};

// Parses the last plist in `frame`, which must be complete.
absl::StatusOr<PowerSample> ParsePowerSample(std::string_view frame);

// Returns an error if `output` is in powermetrics' text format, which changes between releases.
absl::Status RejectTextFormat(std::string_view output);

}  // namespace accelstat::apple
