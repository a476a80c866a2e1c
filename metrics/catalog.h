// Declares each metric once. The table in docs/metrics.md is generated from this.
#pragma once

#include <span>
#include <string_view>
#include <type_traits>
#include <variant>

#include "metrics/gauges.h"

namespace accelstat {

enum class MetricType { kCounter, kGauge };

template <typename... Values>
using GaugeMemberOf =
    std::variant<std::monostate, Values DeviceGauges::*..., Values HostGauges::*...>;
using GaugeMember = GaugeMemberOf<std::optional<bool>, std::optional<int>, std::optional<uint64_t>,
                                  std::optional<double>, Gauges, std::map<std::string, bool>>;

struct MetricInfo {
  std::string_view name;
  MetricType type;
  std::string_view labels;  // Separated by ", ". `who` stands for the labels of a process group.
  std::string_view help;
  // Only for a member of the structs in gauges.h. The keys of a map are the metric's last label.
  std::string_view json_key{};
  GaugeMember member{};
};

inline constexpr std::string_view kProcessLabels = "process, namespace, pod, container, tag, pid";

namespace catalog {

using enum MetricType;

inline constexpr MetricInfo kAll[] = {
    {"accel_device_info", kGauge, "device, kind, vendor, model, driver, bus_id",
     "Always 1. Describes a device."},
    {"accel_device_present", kGauge, "device",
     "1 while a device is there, and 0 from when it vanishes until it returns or accelstat "
     "restarts."},
    {"accel_device_cores", kGauge, "device",
     "Number of cores, for a device whose figures cover all its cores together.", "cores",
     &DeviceGauges::cores},
    {"accel_device_utilization_ratio", kGauge, "device",
     "Busy share of the busiest engine class over the last interval or more."},
    {"accel_device_busy_incomplete", kGauge, "device",
     "1 while the busy figures are a sum over processes that may leave out some work."},
    {"accel_engine_info", kGauge, "device, engine, core, basis",
     "Always 1. Tells where an engine's busy time comes from."},
    {"accel_engine_busy_seconds_total", kCounter, "device, engine, core",
     "Time that an engine class was busy, divided by its number of units."},
    {"accel_engine_flops_total", kCounter, "device, engine, core",
     "Floating-point operations done."},
    {"accel_engine_queue_depth", kGauge, "device, engine", "Tasks in an engine's queue.",
     "queue_depths", &DeviceGauges::queue_depths},
    {"accel_activity_ratio", kGauge, "device, unit",
     "Share in use of a device's SMs, tensor cores or memory bandwidth, over the last second or "
     "more.",
     "activity_ratios", &DeviceGauges::activity_ratios},
    {"accel_awake_seconds_total", kCounter, "device, part",
     "Time powered on, which is only an upper bound on busy time."},
    {"accel_memory_info", kGauge, "device, location, basis",
     "Always 1. Tells where the figure for used memory comes from."},
    {"accel_memory_used_bytes", kGauge, "device, location",
     "Memory in use. An estimate where its basis is clients."},
    {"accel_memory_total_bytes", kGauge, "device, location", "Memory that the device has."},
    {"accel_memory_unified", kGauge, "device",
     "1 if the device's own memory is a reserved part of system memory, so that it may be full at "
     "no cost.",
     "unified_memory", &DeviceGauges::unified_memory},
    {"accel_energy_joules_total", kCounter, "device", "Energy used by the device."},
    {"accel_energy_age_seconds", kGauge, "device",
     "Time since an energy counter that can stall was last updated.", "energy_age_seconds",
     &DeviceGauges::energy_age_seconds},
    {"accel_power_watts", kGauge, "device", "Mean power over the last interval or more."},
    {"accel_power_limit_watts", kGauge, "device", "Sustained power limit of the device.",
     "power_limit_watts", &DeviceGauges::power_limit_watts},
    {"accel_power_critical_watts", kGauge, "device", "Peak power limit of the device.",
     "power_critical_watts", &DeviceGauges::power_critical_watts},
    {"accel_power_ratio", kGauge, "device",
     "Power as a share of the maximum, where watts are unknown.", "power_ratio",
     &DeviceGauges::power_ratio},
    {"accel_frequency_hertz", kGauge, "device, clock", "Current clock frequency."},
    {"accel_frequency_max_hertz", kGauge, "device, clock", "Highest frequency of the hardware."},
    {"accel_frequency_limit_hertz", kGauge, "device, clock", "Cap on the frequency now in force."},
    {"accel_frequency_requested_hertz", kGauge, "device, clock",
     "Frequency that the driver has requested."},
    {"accel_temperature_celsius", kGauge, "device, sensor", "Temperature of the device.",
     "temperatures_celsius", &DeviceGauges::temperatures_celsius},
    {"accel_fan_rpm", kGauge, "device, sensor", "Speed of a fan, in revolutions per minute.",
     "fans_rpm", &DeviceGauges::fans_rpm},
    {"accel_fan_ratio", kGauge, "device, sensor",
     "Speed that a fan is set to, as a share of its normal maximum.", "fan_ratios",
     &DeviceGauges::fan_ratios},
    {"accel_throttled", kGauge, "device, reason", "1 while a clock is throttled for that reason.",
     "throttled", &DeviceGauges::throttled},
    {"accel_unhealthy", kGauge, "device, reason",
     "1 while the driver reports that part as unhealthy.", "unhealthy", &DeviceGauges::unhealthy},
    {"accel_firmware_running", kGauge, "device", "1 while the firmware of a remote processor runs.",
     "firmware_running", &DeviceGauges::firmware_running},
    {"accel_interrupts_total", kCounter, "device",
     "Interrupts from a device. They are a sign of work, not a measure of load."},
    {"accel_transferred_bytes_total", kCounter, "device, direction",
     "Traffic of a device to and from system memory."},
    {"accel_device_executions_total", kCounter, "device, result",
     "Model runs on a device, by all processes."},
    {"accel_device_execution_latency_percentile_seconds", kGauge, "device, scope, percentile",
     "Latency of all runs on a device in the last period."},
    {"accel_hardware_errors_total", kCounter, "device, error_type",
     "Hardware errors, including those counted before accelstat started."},
    {"accel_last_error_code", kGauge, "device",
     "The driver's code for the latest error, such as an XID.", "last_error_code",
     &DeviceGauges::last_error_code},
    {"accel_process_attached", kGauge, "device, who",
     "1 while a process holds the device, then 0 until it exits."},
    {"accel_process_busy_seconds_total", kCounter, "device, engine, core, who",
     "Time that processes kept an engine class busy, divided by its number of units."},
    {"accel_process_busy_unknown", kGauge, "device, reason, who",
     "1 while a process may be doing work that its busy time does not show, and for a minute "
     "after."},
    {"accel_process_energy_joules_total", kCounter, "device, who",
     "An estimate of the energy that processes used on a device."},
    {"accel_process_memory_bytes", kGauge, "device, location, who",
     "Memory that processes hold on a device. A shared buffer counts in each holder."},
    {"accel_process_memory_category_bytes", kGauge, "location, category, who",
     "Memory that processes hold, by purpose."},
    {"accel_process_cpu_seconds_total", kCounter, "mode, who",
     "CPU time of processes that hold or have held a device, or are watched."},
    {"accel_process_groups_overflow", kGauge, "",
     "Groups of living processes that are summed under (other) because of --max_process_groups."},
    {"accel_processes_unreadable", kGauge, "",
     "Processes whose use of devices cannot be read, usually for lack of privilege."},
    {"accel_models_loaded", kGauge, "device, who",
     "Models that processes have loaded on a device."},
    {"accel_executions_total", kCounter, "result, device, who", "Runs of a model."},
    {"accel_execution_errors_total", kCounter, "error_type, who", "Errors in runs of a model."},
    {"accel_execution_latency_percentile_seconds", kGauge, "scope, percentile, who",
     "Latency of the runs in the last period. A group shows its worst member."},
    {"accel_host_info", kGauge, "hostname, os, model", "Always 1. Describes the machine."},
    {"accel_host_cpus", kGauge, "", "CPUs that are online.", "cpus", &HostGauges::cpus},
    {"accel_host_cpu_seconds_total", kCounter, "mode", "CPU time since boot, summed over CPUs."},
    {"accel_host_cpu_frequency_hertz", kGauge, "cpu_cluster",
     "Mean current frequency of a cluster of CPUs.", "cpu_frequency_hertz",
     &HostGauges::cpu_frequency_hertz},
    {"accel_host_memory_total_bytes", kGauge, "", "Usable system memory.", "memory_total_bytes",
     &HostGauges::memory_total_bytes},
    {"accel_host_memory_available_bytes", kGauge, "",
     "Estimate of the memory that new work could use without swapping.", "memory_available_bytes",
     &HostGauges::memory_available_bytes},
    {"accel_host_swap_total_bytes", kGauge, "", "Size of the swap space.", "swap_total_bytes",
     &HostGauges::swap_total_bytes},
    {"accel_host_swap_used_bytes", kGauge, "", "Swap space in use.", "swap_used_bytes",
     &HostGauges::swap_used_bytes},
    {"accel_host_pressure_seconds_total", kCounter, "resource",
     "Time since boot in which some task was stalled on a resource."},
    {"accel_host_temperature_celsius", kGauge, "sensor", "Temperature of the CPU.",
     "temperatures_celsius", &HostGauges::temperatures_celsius},
    {"accel_host_thermal_pressure", kGauge, "",
     "macOS's thermal pressure: 0 nominal, 1 moderate, 2 heavy, 3 trapping, 4 sleeping.",
     "thermal_pressure", &HostGauges::thermal_pressure},
    {"accel_host_memory_pressure_level", kGauge, "",
     "macOS's memory pressure: 1 normal, 2 warning, 4 critical.", "memory_pressure_level",
     &HostGauges::memory_pressure_level},
    {"accel_host_dram_transfers_per_second", kGauge, "",
     "Data rate that the DRAM is clocked at. This is not its traffic.", "dram_transfers_per_second",
     &HostGauges::dram_transfers_per_second},
    {"accel_host_dram_frequency_hertz", kGauge, "",
     "Clock of the DRAM, where its data rate is unknown.", "dram_frequency_hertz",
     &HostGauges::dram_frequency_hertz},
    {"accel_host_dram_transferred_bytes_total", kCounter, "direction",
     "Traffic of the whole chip to and from system memory."},
    {"accel_host_cpu_energy_joules_total", kCounter, "", "Energy used by the CPU cores."},
    {"accel_host_dram_energy_joules_total", kCounter, "", "Energy used by system memory."},
    {"accel_host_package_energy_joules_total", kCounter, "",
     "Energy used by the CPU packages, integrated accelerators included."},
    {"accel_probe_up", kGauge, "probe", "0 while a probe is stuck or can read nothing, else 1."},
    {"accel_probe_duration_seconds", kGauge, "probe", "How long a probe's last read took."},
    {"accel_probe_errors_total", kCounter, "probe",
     "Samples in which a probe was down or one of its sources was failing."},
    {"accel_probe_lost_events_total", kCounter, "probe",
     "Records of a stream or log that a probe missed, and whose counts are lost."},
    {"accel_build_info", kGauge, "version", "Always 1. Gives the version of accelstat."},
};

}  // namespace catalog

// An index into the catalog. Naming a metric that is not in the catalog does not compile.
class MetricId {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets callers write just the name.
  consteval MetricId(const char* name) {
    while (catalog::kAll[index_].name != name) ++index_;
  }

  explicit MetricId(const MetricInfo& row) : index_(&row - catalog::kAll) {}
  size_t index() const { return index_; }

 private:
  size_t index_ = 0;
};

inline std::span<const MetricInfo> Catalog() { return catalog::kAll; }

// Calls `visit(metric, member)` for each gauge of DeviceGauges or HostGauges.
template <typename Struct, typename Visit>
constexpr void ForEachGauge(Visit visit) {
  for (const MetricInfo& metric : catalog::kAll) {
    std::visit(
        [&]<typename Member>(Member member) {
          if constexpr (std::is_invocable_v<Member, Struct&>) visit(metric, member);
        },
        metric.member);
  }
}

}  // namespace accelstat
