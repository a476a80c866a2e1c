#include "platform/probes/intel/npu.h"

#include <utility>

#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {

IntelNpu::IntelNpu(Os& os, const DrmDevice& device)
    : os_(os),
      folder_(device.folder + "/device/"),
      power_(os, device.folder + "/device"),
      identity_(DescribeDevice(os, device)) {
  // Opening or closing the node wakes the NPU, which then stays powered for this long.
  const std::optional<absl::Duration> delay = power_.AutosuspendDelay();
  if (delay && *delay != absl::InfiniteDuration()) {
    identity_.accounting.wake_seconds = absl::ToDoubleSeconds(*delay);
  }
}

absl::Status IntelNpu::ReadBusy(DeviceReading& values) {
  if (busy_read_.Due(os_.Now())) {
    const absl::StatusOr<uint64_t> micros = ReadNumber(os_, folder_ + "npu_busy_time_us");
    if (micros.ok()) {
      busy_ = Count{*micros, os_.Now(), DeviceTimeRule(1e-6)};
    } else {
      busy_ = micros.status();
    }
  }
  if (!busy_.ok()) return busy_.status();
  values.engines.push_back({{"npu"}, Basis::kMeasured, {*busy_}});
  values.accounting.delay_seconds = 1;
  return absl::OkStatus();
}

absl::Status IntelNpu::ReadMemory(DeviceReading& values) {
  // The file gives bytes, despite its name.
  const absl::StatusOr<uint64_t> bytes =
      ReadNumber(os_, folder_ + "npu_memory_utilization", kMaxMemoryBytes);
  if (bytes.ok()) values.memory.push_back({.location = Location::kSystem, .used_bytes = *bytes});
  return bytes.status();
}

absl::Status IntelNpu::ReadClock(std::optional<double> work_point_hertz, DeviceReading& values) {
  const auto read = [&](const char* name, const char* older_name, std::optional<double>& hertz) {
    const absl::Status status = Store(ReadMegahertz(os_, folder_ + name), hertz);
    return absl::IsNotFound(status) ? Store(ReadMegahertz(os_, folder_ + older_name), hertz)
                                    : status;
  };
  Clock clock{.name = "npu"};
  read("freq/hw_max_freq", "npu_max_frequency_mhz", clock.max_hertz).IgnoreError();
  absl::Status status = read("freq/current_freq", "npu_current_frequency_mhz", clock.hertz);
  if (absl::IsNotFound(status) && work_point_hertz) {
    clock.hertz = OrEmpty(power_.State()) == "suspended" ? 0 : *work_point_hertz;
    status = absl::OkStatus();
  }
  if (clock.hertz || clock.max_hertz) values.clocks.push_back(std::move(clock));
  return status;
}

void IntelNpu::Read(Readings& out) {
  DeviceReading values = identity_;
  const auto add_source = [&](const char* name, const absl::Status& status, const Advice& advice) {
    out.sources.push_back(Diagnose(name, status, advice, identity_.bus_id));
  };
  add_source(
      "busy time", ReadBusy(values),
      {"npu_busy_time_us", "The kernel is too old (6.12 works). Awake time is shown instead."});
  const absl::StatusOr<Count> awake = power_.AwakeTime();
  if (awake.ok()) values.awake[""] = *awake;
  add_source("awake time", awake.status(), {"runtime_active_time"});
  add_source("memory", ReadMemory(values),
             {"npu_memory_utilization", "The kernel is too old: a version after 6.12 is needed."});

  const absl::StatusOr<NpuTelemetry> telemetry = pmt_.Read(os_);
  if (telemetry.ok()) {
    values.energy = {telemetry->energy};
    if (telemetry->celsius) values.temperatures_celsius["npu"] = *telemetry->celsius;
  }
  add_source("NPU sensors", telemetry.status(),
             {"energy and temperature from PMT",
              "Try: sudo modprobe pmt_telemetry. If ids are listed, please report them."});
  add_source("clock", ReadClock(telemetry.ok() ? telemetry->hertz : std::nullopt, values),
             {"sysfs or PMT", "The clock needs a kernel after 6.12, or else PMT."});
  out.devices.push_back(std::move(values));
}

}  // namespace accelstat
