#include "platform/probes/intel/hwmon.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

constexpr uint64_t kMaxMicrowatts = 5'000'000'000;
constexpr uint64_t kMaxRpm = 50'000;

}  // namespace

absl::StatusOr<GpuHwmon> GpuHwmon::Find(Os& os, const DrmDevice& device) {
  const std::string parent = device.folder + "/device/hwmon";
  absl::Status failure =
      absl::NotFoundError(absl::StrCat(parent, " has no ", device.driver, " sensors"));
  for (const ClassDevice& chip : ListClassDevices(os, parent, "hwmon", failure)) {
    // This skips i915_gt0 and the like, whose energy is part of the card's.
    if (chip.name != device.driver) continue;
    const auto add = [&](std::vector<Sensor>& list, const char* kind, const char* suffix) {
      std::vector<Sensor> found = ListHwmonSensors(os, chip, kind, suffix, failure);
      // Prefer the card's sensor to the package's, because the package is part of the card.
      std::stable_partition(found.begin(), found.end(),
                            [](const Sensor& sensor) { return sensor.label == "card"; });
      list.insert(list.end(), found.begin(), found.end());
    };
    GpuHwmon hwmon;
    hwmon.folder_ = chip.folder;
    add(hwmon.energy_, "energy", "_input");
    // If no sustained limit is set, the burst limit applies, or else the rated power.
    for (const char* suffix : {"_max", "_cap", "_rated_max"}) add(hwmon.limits_, "power", suffix);
    add(hwmon.critical_, "power", "_crit");
    add(hwmon.temperatures_, "temp", "_input");
    add(hwmon.fans_, "fan", "_input");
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
    if (*microjoules == 0) continue;  // On some cards, the card's counter stays at 0.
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
  if (temperatures_.empty()) return NoSensor("temperature");
  return accelstat::ReadTemperatures(os, temperatures_, device.temperatures_celsius);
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
