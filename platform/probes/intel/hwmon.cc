#include "platform/probes/intel/hwmon.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr uint64_t kMaxMicrowatts = 5'000'000'000;
constexpr uint64_t kMaxRpm = 50'000;

}  // namespace

std::vector<GpuHwmon::Sensor> GpuHwmon::FindSensors(Os& os, std::string_view kind,
                                                    std::string_view suffix) const {
  std::vector<Sensor> sensors;
  for (const std::string& file : OrEmpty(ListNumbered(os, folder_, kind, suffix))) {
    const std::string channel = file.substr(0, file.size() - suffix.size());
    std::string label =
        ReadWord(os, absl::StrCat(folder_, "/", channel, "_label")).value_or(channel);
    sensors.push_back({std::move(label), absl::StrCat(folder_, "/", file)});
  }
  std::stable_partition(sensors.begin(), sensors.end(),
                        [](const Sensor& sensor) { return sensor.label == "card"; });
  return sensors;
}

absl::StatusOr<GpuHwmon> GpuHwmon::Find(Os& os, const DrmDevice& device) {
  const std::string parent = device.folder + "/device/hwmon";
  const absl::StatusOr<std::vector<std::string>> names = ListNumbered(os, parent, "hwmon");
  if (!names.ok()) return names.status();
  absl::Status failure = absl::NotFoundError(absl::StrCat(parent, " has no ", device.driver));
  for (const std::string& name : *names) {
    GpuHwmon hwmon;
    hwmon.folder_ = absl::StrCat(parent, "/", name);
    const absl::StatusOr<std::string> chip = ReadWord(os, hwmon.folder_ + "/name");
    KeepWorst(failure, chip.status());
    // This leaves out i915_gt0 and so on, whose energy is part of the card's.
    if (OrEmpty(chip) != device.driver) continue;
    hwmon.energy_ = hwmon.FindSensors(os, "energy", "_input");
    hwmon.limits_ = hwmon.FindSensors(os, "power", "_max");
    // Where no sustained limit is set, the burst limit or the rating is what holds.
    for (const std::string_view suffix : {"_cap", "_rated_max"}) {
      for (Sensor& more : hwmon.FindSensors(os, "power", suffix))
        hwmon.limits_.push_back(std::move(more));
    }
    hwmon.critical_ = hwmon.FindSensors(os, "power", "_crit");
    hwmon.temperatures_ = hwmon.FindSensors(os, "temp", "_input");
    hwmon.fans_ = hwmon.FindSensors(os, "fan", "_input");
    return hwmon;
  }
  return failure;
}

absl::Status GpuHwmon::NoSensor(std::string_view kind) const {
  return absl::NotFoundError(absl::StrCat(folder_, " gives no ", kind));
}

absl::Status GpuHwmon::ReadEnergy(Os& os, DeviceReading& device) const {
  for (const Sensor& sensor : energy_) {
    const absl::StatusOr<uint64_t> microjoules = ReadNumber(os, sensor.path);
    if (!microjoules.ok()) return microjoules.status();
    if (*microjoules == 0) continue;  // Some cards never count their own.
    device.energy = {{*microjoules, os.Now(), EnergyRule(1e-6), sensor.label}};
    return absl::OkStatus();
  }
  return NoSensor("energy");
}

absl::Status GpuHwmon::ReadPowerLimits(Os& os, DeviceReading& device) const {
  absl::Status failure;
  const auto first_set = [&](const std::vector<Sensor>& sensors) -> std::optional<double> {
    for (const Sensor& sensor : sensors) {
      const absl::StatusOr<uint64_t> microwatts = ReadNumber(os, sensor.path, kMaxMicrowatts);
      KeepWorst(failure, microwatts.status());
      if (!microwatts.ok()) break;
      if (*microwatts > 0) return static_cast<double>(*microwatts) / 1e6;
    }
    return std::nullopt;
  };
  device.power_limit_watts = first_set(limits_);
  device.power_critical_watts = first_set(critical_);
  if (!device.power_limit_watts) KeepWorst(failure, NoSensor("limit on sustained power"));
  return failure;
}

absl::Status GpuHwmon::ReadTemperatures(Os& os, DeviceReading& device) const {
  absl::Status failure = temperatures_.empty() ? NoSensor("temperature") : absl::OkStatus();
  for (const Sensor& sensor : temperatures_) {
    const absl::StatusOr<double> celsius = ReadCelsius(os, sensor.path);
    KeepWorst(failure, celsius.status());
    if (celsius.ok()) device.temperatures_celsius[sensor.label] = *celsius;
  }
  return failure;
}

absl::Status GpuHwmon::ReadFans(Os& os, DeviceReading& device) const {
  absl::Status failure = fans_.empty() ? NoSensor("fan speed") : absl::OkStatus();
  for (const Sensor& sensor : fans_) {
    const absl::StatusOr<uint64_t> rpm = ReadNumber(os, sensor.path, kMaxRpm);
    KeepWorst(failure, rpm.status());
    if (rpm.ok()) device.fans_rpm[sensor.label] = static_cast<double>(*rpm);
  }
  return failure;
}

}  // namespace accelstat
