#include "platform/probes/intel/npu.h"

#include <utility>

#include "platform/linux/drm/identity.h"
#include "platform/os/files.h"

namespace accelstat {

IntelNpu::IntelNpu(Os& os, const DrmDevice& device)
    : os_(os), folder_(device.folder + "/device/"), identity_(Identity(os, device)) {}

absl::Status IntelNpu::ReadBusy(DeviceReading& values) {
  if (reading_busy_.Due(os_.Now())) {
    const absl::StatusOr<uint64_t> micros = ReadNumber(os_, folder_ + "npu_busy_time_us");
    if (micros.ok()) {
      busy_ = Count{*micros, os_.Now(), DeviceTimeRule(1e-6)};
    } else {
      busy_ = micros.status();
    }
  }
  if (busy_.ok()) values.engines.push_back({{"npu"}, Basis::kMeasured, {*busy_}});
  return busy_.status();
}

absl::Status IntelNpu::ReadAwake(DeviceReading& values) {
  if (OrEmpty(ReadWord(os_, folder_ + "power/runtime_status")) == "unsupported") {
    return absl::NotFoundError("runtime power management is off, so the kernel does not count it");
  }
  const absl::StatusOr<uint64_t> millis = ReadNumber(os_, folder_ + "power/runtime_active_time");
  if (millis.ok()) values.awake[""] = {*millis, os_.Now(), DeviceTimeRule(1e-3)};
  return millis.status();
}

absl::Status IntelNpu::ReadMemory(DeviceReading& values) {
  // Bytes, in spite of the name.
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
    const bool asleep = OrEmpty(ReadWord(os_, folder_ + "power/runtime_status")) == "suspended";
    clock.hertz = asleep ? 0 : *work_point_hertz;
    status = absl::OkStatus();
  }
  if (clock.hertz || clock.max_hertz) values.clocks.push_back(std::move(clock));
  return status;
}

void IntelNpu::Read(Readings& out) {
  DeviceReading values = identity_;
  const auto report = [&](const char* name, const absl::Status& status, const Advice& advice) {
    out.sources.push_back(Diagnose(name, status, advice, identity_.bus_id));
  };
  report("busy time", ReadBusy(values),
         {"npu_busy_time_us", "The kernel is too old: 6.12 has it. Awake time stands in."});
  report("awake time", ReadAwake(values), {"runtime_active_time"});
  report("memory", ReadMemory(values),
         {"npu_memory_utilization", "The kernel is too old: it needs one after 6.12."});

  const absl::StatusOr<NpuTelemetry> telemetry = pmt_.Read(os_);
  if (telemetry.ok()) {
    values.energy = {telemetry->energy};
    if (telemetry->celsius) values.temperatures_celsius["npu"] = *telemetry->celsius;
  }
  report("NPU sensors", telemetry.status(),
         {"energy and temperature from PMT",
          "Try: sudo modprobe pmt_telemetry. If ids are listed, please report them."});
  report("clock", ReadClock(telemetry.ok() ? telemetry->hertz : std::nullopt, values),
         {"sysfs, else PMT", "The kernel is too old: it needs one after 6.12, or else PMT."});
  out.devices.push_back(std::move(values));
}

}  // namespace accelstat
