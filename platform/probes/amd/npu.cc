#include "platform/probes/amd/npu.h"

#include <utility>

#include "metrics/source.h"
#include "platform/linux/runtime_pm.h"
#include "util/status.h"

namespace accelstat::amd {
namespace {

constexpr double kNpuAutosuspendSeconds = 5;  // See amdxdna_pm.c.

// The firmware filters its figures with a time constant of a second, so most of the work shows
// within two.
constexpr double kFilterDelaySeconds = 2;

}  // namespace

Npu::Npu(Os& os, DrmDevice device)
    : os_(os), device_(std::move(device)), identity_(DescribeDevice(os, device_)) {}

absl::Status Npu::AddLoad(const GpuMetrics& table, bool suspended, DeviceReading& device) {
  if (!table.npu_ratio) return absl::NotFoundError("gpu_metrics has no valid load for the NPU");
  // No capture shows that every firmware fills this field under Linux.
  load_has_moved_ = load_has_moved_ || *table.npu_ratio > 0;
  if (!load_has_moved_ && !suspended) {
    return absl::NotFoundError("the NPU's load in gpu_metrics has not moved yet, and may not work");
  }
  device.engines = {{{"npu"}, Basis::kSampled, {load_.Add(*table.npu_ratio, os_.Now())}}};
  device.accounting.delay_seconds = kFilterDelaySeconds;
  device.accounting.busy_misses_work = true;  // The filter and whole percentages lose brief work.
  return absl::OkStatus();
}

void Npu::Read(const absl::StatusOr<GpuMetrics>& metrics, Readings& out) {
  const RuntimePm power(os_, device_.folder + "/device");
  const Instant now = os_.Now();
  DeviceReading device = identity_;
  device.accounting = {.holding_raises_power = true, .wake_seconds = kNpuAutosuspendSeconds};
  const absl::StatusOr<Count> awake = power.AwakeTime();
  if (awake.ok()) device.awake[""] = *awake;

  const GpuMetrics table = OrEmpty(metrics);
  absl::Status sensors = metrics.status();
  if (metrics.ok() && !table.has_npu_fields) {
    sensors = absl::NotFoundError("before Strix, an APU's gpu_metrics has no figures for the NPU");
  }
  const absl::Status load =
      sensors.ok() ? AddLoad(table, OrEmpty(power.State()) == "suspended", device) : sensors;
  if (!load.ok()) load_.Interrupt();
  device.energy = energy_.Add(table.npu_watts, now);
  if (table.npu_hertz) device.clocks = {{.name = "npu", .hertz = table.npu_hertz}};
  for (const auto& [direction, rate] : table.npu_bytes_per_second) {
    device.transferred_bytes[direction] = traffic_[direction].Add(rate, now);
  }
  out.devices.push_back(std::move(device));

  const auto add_source = [&](const char* name, const absl::Status& status,
                              std::string_view gives) {
    out.sources.push_back(Diagnose(name, status, {gives}, device_.bus_id));
  };
  add_source("busy time", load, "the GPU's gpu_metrics, sampled; the mean over the NPU's columns");
  add_source("awake time", awake.status(), "runtime PM");
  const auto status_of = [&](const std::optional<double>& field) {
    return sensors.ok() && !field ? absl::NotFoundError("the firmware leaves this field unfilled")
                                  : sensors;
  };
  add_source("power", status_of(table.npu_watts), "the GPU's gpu_metrics, sampled");
  add_source("clock", status_of(table.npu_hertz), "the GPU's gpu_metrics");
}

}  // namespace accelstat::amd
