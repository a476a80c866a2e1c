// Parses amdgpu's binary file gpu_metrics. Linux's drivers/gpu/drm/amd/include/kgd_pp_interface.h
// defines its layouts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "metrics/gauges.h"

namespace accelstat::amd {

// A field that the firmware leaves unfilled, or whose unit is unknown on this chip, is empty.
struct GpuMetrics {
  std::optional<double> gpu_ratio;
  std::optional<double> video_ratio;
  std::optional<double> gpu_watts;
  std::optional<double> package_watts;  // Of a whole APU.
  std::optional<double> gpu_hertz;
  std::optional<double> limit_hertz;
  Gauges temperatures_celsius;   // By the labels that hwmon uses.
  Gauges dram_bytes_per_second;  // By direction.

  // A chip gives either the reasons that throttle it now, or a count for each that rises meanwhile.
  std::optional<uint64_t> throttle_bits;
  std::map<std::string, uint64_t> throttle_counts;

  bool has_npu_fields = false;
  std::optional<double> npu_ratio;  // The mean over the NPU's columns.
  std::optional<double> npu_watts;
  std::optional<double> npu_hertz;
  Gauges npu_bytes_per_second;  // By direction.
};

// Returns Unimplemented for an unknown version, and DataLoss for a table that is cut off.
// `pci_device` tells chips apart that use one version with different units.
absl::StatusOr<GpuMetrics> ParseGpuMetrics(std::string_view table, uint16_t pci_device);

// Names the reasons in GpuMetrics::throttle_bits. RX 7000 and 9000 cards set the hotspot's bit even
// when they are cold, so that bit counts only if `hotspot_is_hot`.
std::map<std::string, bool> ThrottleReasons(uint64_t bits, bool hotspot_is_hot);

}  // namespace accelstat::amd
