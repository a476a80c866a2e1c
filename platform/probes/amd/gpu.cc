#include "platform/probes/amd/gpu.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "util/status.h"

namespace accelstat::amd {
namespace {

constexpr char kGpuEngine[] = "gpu";

// After a wake, the firmware's load and clock stay high for 9 to 15 s: see pull request 8024 of
// ROCm/rocm-systems. A load below kIdleRatio shows that this is over.
constexpr absl::Duration kLatchedFor = absl::Seconds(15);
constexpr double kIdleRatio = 0.05;

// An idle ROCm process can pin the load, while the memory clock stays at its lowest level: see
// issue 5706 of ROCm/legacy-rocm-build.
constexpr double kPinnedRatio = 0.9;

}  // namespace

Gpu::Gpu(Os& os, SleepGuard& guard, DrmDevice device)
    : os_(os),
      guard_(guard),
      device_(std::move(device)),
      identity_(DescribeDevice(os, device_)),
      sensors_(os, device_),
      values_(NoSensorValues(absl::NotFoundError("the card has not been read yet"))) {}

void Gpu::DropFalseValues(Instant now) {
  if (!values_.gpu_ratio.ok()) return;
  if (*values_.gpu_ratio < kIdleRatio) latched_until_ = now;
  if (now < latched_until_) {
    values_.shader_clock = absl::NotFoundError(
        "the card has just woken up, and its firmware reports too much for up to 15 s");
    values_.gpu_ratio = values_.shader_clock.status();
  } else if (*values_.gpu_ratio >= kPinnedRatio && values_.memory_clock_is_lowest) {
    values_.gpu_ratio = absl::NotFoundError(
        "the load reads full while the memory clock idles, which an idle ROCm process can cause");
  }
}

void Gpu::UpdateThrottling() {
  throttled_.clear();
  if (!values_.metrics.ok()) return throttle_counts_.clear();
  const GpuMetrics& table = *values_.metrics;
  if (table.throttle_bits) {
    throttled_ = ThrottleReasons(*table.throttle_bits, values_.hotspot_is_hot);
  }
  const auto before = std::exchange(throttle_counts_, table.throttle_counts);
  for (const auto& [reason, count] : throttle_counts_) {
    if (before.contains(reason)) throttled_[reason] = count > before.at(reason);
  }
}

bool Gpu::UpdateValues() {
  const PowerState state = guard_.CheckBeforeRead(device_, "amd");
  const Instant now = os_.Now();
  // Before the first read, it is unknown when the card woke up.
  const int sleep_count = guard_.SleepCount(device_.bus_id);
  if (std::exchange(sleep_count_, sleep_count).value_or(sleep_count) != sleep_count) {
    latched_until_ = now + kLatchedFor;
  }
  if (state == PowerState::kIdle) return false;
  if (state == PowerState::kSuspended) {
    values_ = NoSensorValues(absl::NotFoundError("the card is asleep, and a read would wake it"));
  } else {
    values_ = sensors_.Read();
    DropFalseValues(now);
    // No client's count shows ROCm work, so the guard would otherwise take the card for idle.
    if (OrEmpty(values_.gpu_ratio) >= kIdleRatio) guard_.RecordActivity(device_.bus_id);
  }
  UpdateThrottling();
  return state == PowerState::kSuspended;
}

absl::Status Gpu::AddMemory(DeviceReading& device) {
  absl::Status failure;
  std::map<Location, std::optional<uint64_t>> totals;
  for (const auto& [pool, location] :
       {std::pair("vram", Location::kDevice), {"gtt", Location::kSystem}}) {
    const std::string prefix = absl::StrCat(device_.folder, "/device/mem_info_", pool);
    Memory memory{.location = location};
    KeepWorst(failure,
              Store(ReadNumber(os_, prefix + "_used", kMaxMemoryBytes), memory.used_bytes));
    KeepWorst(failure,
              Store(ReadNumber(os_, prefix + "_total", kMaxMemoryBytes), memory.total_bytes));
    if (memory.used_bytes || memory.total_bytes) device.memory.push_back(memory);
    totals[location] = memory.total_bytes;
  }
  if (is_apu()) device.unified_memory = true;
  // See apu_prefer_gtt in amdgpu_ttm.c.
  const bool in_gtt = is_apu() && totals[Location::kSystem] >= totals[Location::kDevice];
  rocm_location_ = in_gtt ? Location::kSystem : Location::kDevice;
  return failure;
}

void Gpu::AddLoads(bool suspended, DeviceReading& device) {
  const auto add = [&](const char* engine, const absl::StatusOr<double>& ratio,
                       LoadIntegrator& load) {
    if (!ratio.ok()) return load.Interrupt();
    device.engines.push_back({{engine}, Basis::kSampled, {load.Add(*ratio, os_.Now())}});
  };
  add(kGpuEngine, suspended ? 0 : values_.gpu_ratio, gpu_load_);
  add("video", values_.video_ratio, video_load_);
  if (values_.memory_ratio.ok()) {
    device.activity_ratios[kMemoryBandwidthUnit] = *values_.memory_ratio;
  }
}

void Gpu::AddPackage(Readings& out) {
  const Instant now = os_.Now();
  HostReading host;
  host.package_energy = package_energy_.Add(values_.package_watts, now);
  if (values_.metrics.ok()) {
    for (const auto& [direction, rate] : values_.metrics->dram_bytes_per_second) {
      host.dram_traffic[direction] = dram_traffic_[direction].Add(rate, now);
    }
  }
  if (!host.package_energy.empty() || !host.dram_traffic.empty()) out.host = std::move(host);
}

void Gpu::Read(bool held_by_rocm, Readings& out) {
  sensors_.Discover();
  if (held_by_rocm) guard_.RecordActivity(device_.bus_id);
  const bool suspended = UpdateValues();

  DeviceReading device = identity_;
  device.accounting = {.total_engine = kGpuEngine, .holding_raises_power = true};
  AddLoads(suspended, device);
  const absl::Status memory = AddMemory(device);
  device.energy = energy_.Add(
      values_.gpu_watts.ok() ? std::optional(*values_.gpu_watts) : std::nullopt, os_.Now());
  device.power_limit_watts = values_.limit_watts;
  // The main clock comes first, so the memory's clock must not take its place.
  if (values_.shader_clock.ok()) {
    device.clocks.push_back(*values_.shader_clock);
    if (values_.memory_clock.ok()) device.clocks.push_back(*values_.memory_clock);
  }
  device.temperatures_celsius = OrEmpty(values_.temperatures_celsius);
  device.fans_rpm = values_.fans_rpm;
  device.throttled = throttled_;
  out.devices.push_back(std::move(device));
  AddPackage(out);

  const auto add_source = [&](const char* name, const absl::Status& status,
                              std::string_view gives) {
    out.sources.push_back(Diagnose(name, status, {gives}, device_.bus_id));
  };
  add_source("busy time", suspended ? absl::OkStatus() : values_.gpu_ratio.status(),
             "gpu_busy_percent, sampled; it includes ROCm work");
  add_source("memory", memory, "mem_info_vram and mem_info_gtt");
  add_source("power", values_.gpu_watts.status(),
             is_apu() ? "gpu_metrics, sampled; without the CPU" : "hwmon, sampled");
  add_source("clocks", values_.shader_clock.status(), "hwmon");
  add_source("temperature", values_.temperatures_celsius.status(), "hwmon");
  const absl::StatusOr<GpuMetrics>& table = values_.metrics;
  const bool lacks_throttling =
      table.ok() && !table->throttle_bits && table->throttle_counts.empty();
  add_source("throttling",
             lacks_throttling ? absl::NotFoundError("this chip's gpu_metrics has no such field")
                              : table.status(),
             "gpu_metrics");
}

}  // namespace accelstat::amd
