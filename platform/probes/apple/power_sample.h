// One sample of powermetrics.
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
  int cut_short = 0;  // Samples before it whose end never came.
};

// `frame` ends with a whole plist.
absl::StatusOr<PowerSample> ParsePowerSample(std::string_view frame);

// An error if `output` is in powermetrics' text format, which differs from release to release.
absl::Status RefuseText(std::string_view output);

}  // namespace accelstat::apple
