// Each metric's name, type, labels and help, once. docs/metrics.md is checked against this.
#pragma once

#include <span>
#include <string_view>

namespace accelstat {

enum class MetricType { kCounter, kGauge };

struct MetricInfo {
  std::string_view name;
  MetricType type;
  std::string_view labels;  // Separated by ", ". `who` stands for the labels of a process group.
  std::string_view help;
};

inline constexpr std::string_view kWhoLabels = "process, namespace, pod, container, tag, pid";

namespace catalog {

using enum MetricType;

inline constexpr MetricInfo kAll[] = {
    {"accel_device_info", kGauge, "device, kind, vendor, model, driver, bus_id",
     "Always 1. Describes a device."},
    {"accel_device_cores", kGauge, "device",
     "Cores of a device whose figures are for all of them."},
    {"accel_device_utilization_ratio", kGauge, "device",
     "Busy share of the busiest engine class over the last interval or more."},
    {"accel_engine_info", kGauge, "device, engine, core, basis",
     "Always 1. Tells where an engine's busy time comes from."},
    {"accel_engine_busy_seconds_total", kCounter, "device, engine, core",
     "Time that an engine class was busy, divided by its number of units."},
    {"accel_engine_flops_total", kCounter, "device, engine, core",
     "Floating-point operations done."},
    {"accel_engine_queue_depth", kGauge, "device, engine", "Tasks in an engine's queue."},
    {"accel_awake_seconds_total", kCounter, "device, part",
     "Time powered on, which is only an upper bound on busy time."},
    {"accel_memory_info", kGauge, "device, location, basis",
     "Always 1. Tells where the figure for used memory comes from."},
    {"accel_memory_used_bytes", kGauge, "device, location",
     "Memory in use. An estimate where its basis is clients."},
    {"accel_memory_total_bytes", kGauge, "device, location", "Memory that the device has."},
    {"accel_energy_joules_total", kCounter, "device", "Energy used by the device."},
    {"accel_energy_age_seconds", kGauge, "device",
     "Time since an energy counter that can stall was last updated."},
    {"accel_power_watts", kGauge, "device", "Mean power over the last interval or more."},
    {"accel_power_limit_watts", kGauge, "device", "Power that the device may draw for long."},
    {"accel_power_critical_watts", kGauge, "device",
     "Power that the device may not exceed even for an instant."},
    {"accel_power_ratio", kGauge, "device",
     "Power as a share of the most, where watts are unknown."},
    {"accel_frequency_hertz", kGauge, "device, clock", "Current clock frequency."},
    {"accel_frequency_max_hertz", kGauge, "device, clock", "Highest frequency of the hardware."},
    {"accel_frequency_limit_hertz", kGauge, "device, clock", "Cap on the frequency now in force."},
    {"accel_frequency_requested_hertz", kGauge, "device, clock",
     "Frequency that the driver asks for."},
    {"accel_temperature_celsius", kGauge, "device, sensor", "Temperature of the device."},
    {"accel_fan_rpm", kGauge, "device, sensor", "Speed of a fan, in revolutions per minute."},
    {"accel_throttled", kGauge, "device, reason", "1 while a clock is held down for that reason."},
    {"accel_unhealthy", kGauge, "device, reason", "1 while the driver calls that part unhealthy."},
    {"accel_firmware_running", kGauge, "device",
     "1 while the firmware of a remote processor runs."},
    {"accel_interrupts_total", kCounter, "device",
     "Interrupts from a device: a sign of work, not a load."},
    {"accel_transferred_bytes_total", kCounter, "device, direction",
     "Traffic of a device to and from system memory."},
    {"accel_device_executions_total", kCounter, "device, result",
     "Runs of a model, whoever asked for them."},
    {"accel_device_execution_latency_percentile_seconds", kGauge, "device, scope, percentile",
     "Latency of all runs on a device in the last period."},
    {"accel_hardware_errors_total", kCounter, "device, error_type",
     "Errors of the hardware, with those that the driver counted before accelstat started."},
    {"accel_process_attached", kGauge, "device, who",
     "1 while a process holds the device, then 0 until it exits."},
    {"accel_process_busy_seconds_total", kCounter, "device, engine, core, who",
     "Time that processes kept an engine class busy, divided by its number of units."},
    {"accel_process_memory_bytes", kGauge, "device, location, who",
     "Memory that processes hold on a device. A shared buffer counts in each holder."},
    {"accel_process_memory_category_bytes", kGauge, "location, category, who",
     "Memory that processes hold, by what it is for."},
    {"accel_process_cpu_seconds_total", kCounter, "mode, who",
     "CPU time of processes that hold or have held a device, or are watched."},
    {"accel_processes_unreadable", kGauge, "",
     "Processes whose use of devices cannot be read, as a rule for lack of privilege."},
    {"accel_models_loaded", kGauge, "device, who",
     "Models that processes have loaded on a device."},
    {"accel_executions_total", kCounter, "result, device, who", "Runs of a model."},
    {"accel_execution_errors_total", kCounter, "error_type, who", "Errors in runs of a model."},
    {"accel_execution_latency_percentile_seconds", kGauge, "scope, percentile, who",
     "Latency of the runs in the last period. A group shows its worst member."},
    {"accel_host_info", kGauge, "hostname, os, model", "Always 1. Describes the machine."},
    {"accel_host_cpus", kGauge, "", "CPUs that are online."},
    {"accel_host_cpu_seconds_total", kCounter, "mode", "CPU time since boot, summed over CPUs."},
    {"accel_host_cpu_frequency_hertz", kGauge, "cpu_cluster",
     "Mean current frequency of a cluster of CPUs."},
    {"accel_host_memory_total_bytes", kGauge, "", "Usable system memory."},
    {"accel_host_memory_available_bytes", kGauge, "",
     "Estimate of the memory that new work could use without swapping."},
    {"accel_host_swap_total_bytes", kGauge, "", "Size of the swap space."},
    {"accel_host_swap_used_bytes", kGauge, "", "Swap space in use."},
    {"accel_host_pressure_seconds_total", kCounter, "resource",
     "Time since boot in which some task was stalled on a resource."},
    {"accel_host_temperature_celsius", kGauge, "sensor", "Temperature of the CPU."},
    {"accel_host_thermal_pressure", kGauge, "",
     "macOS's thermal pressure: 0 nominal, 1 moderate, 2 heavy, 3 trapping, 4 sleeping."},
    {"accel_host_memory_pressure_level", kGauge, "",
     "macOS's memory pressure: 1 normal, 2 warning, 4 critical."},
    {"accel_host_dram_transfers_per_second", kGauge, "",
     "Data rate that the DRAM is clocked at, which is not its traffic."},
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

// A place in the catalog. Naming a metric that it lacks does not compile.
class MetricId {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets callers write just the name.
  consteval MetricId(const char* name) {
    while (catalog::kAll[index_].name != name) ++index_;
  }

  size_t index() const { return index_; }

 private:
  size_t index_ = 0;
};

inline std::span<const MetricInfo> Catalog() { return catalog::kAll; }

}  // namespace accelstat
