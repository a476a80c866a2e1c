// The gauges that pass unchanged from a probe's reading to the snapshot. Each has a row in
// catalog.h, which describes it and drives its merging, its JSON field and its metric.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace accelstat {

// Values by the name of their sensor, cluster or the like.
using Gauges = std::map<std::string, double>;

inline constexpr char kSmUnit[] = "sm";  // The cores that run kernels: streaming multiprocessors.
inline constexpr char kTensorUnit[] = "tensor";
inline constexpr char kMemoryBandwidthUnit[] = "memory_bandwidth";

struct DeviceGauges {
  std::optional<int> cores;
  Gauges queue_depths;
  std::optional<bool> unified_memory;
  Gauges activity_ratios;  // By unit: see kSmUnit and the two names after it.
  std::optional<double> energy_age_seconds;
  std::optional<double> power_limit_watts;
  std::optional<double> power_critical_watts;
  std::optional<double> power_ratio;
  Gauges temperatures_celsius;
  Gauges fans_rpm;
  Gauges fan_ratios;
  std::map<std::string, bool> throttled;
  std::map<std::string, bool> unhealthy;
  std::optional<int> last_error_code;
  std::optional<bool> firmware_running;
};

struct HostGauges {
  std::optional<int> cpus;
  Gauges cpu_frequency_hertz;
  std::optional<uint64_t> memory_total_bytes;
  std::optional<uint64_t> memory_available_bytes;
  std::optional<uint64_t> swap_total_bytes;
  std::optional<uint64_t> swap_used_bytes;
  Gauges temperatures_celsius;
  std::optional<int> thermal_pressure;
  std::optional<int> memory_pressure_level;
  std::optional<double> dram_transfers_per_second;
  std::optional<double> dram_frequency_hertz;
};

}  // namespace accelstat
