#include "platform/linux/sensors.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "metrics/source.h"
#include "platform/os/files.h"

namespace accelstat {

std::vector<Sensor> ListHwmonSensors(Os& os, const ClassDevice& chip, std::string_view kind,
                                     std::string_view suffix, absl::Status& failure) {
  const auto files = ListNumbered(os, chip.folder, kind, suffix);
  KeepWorst(failure, files.status());
  std::vector<Sensor> sensors;
  for (const std::string& file : OrEmpty(files)) {
    const std::string channel = file.substr(0, file.size() - suffix.size());
    const auto label = ReadWord(os, absl::StrCat(chip.folder, "/", channel, "_label"));
    if (!absl::IsNotFound(label.status())) KeepWorst(failure, label.status());
    sensors.push_back({label.value_or(channel), absl::StrCat(chip.folder, "/", file)});
  }
  return sensors;
}

std::vector<Sensor> ListThermalZones(Os& os, const std::vector<std::string_view>& prefixes,
                                     absl::Status& failure) {
  std::vector<Sensor> zones;
  for (const ClassDevice& zone :
       ListClassDevices(os, "/sys/class/thermal", "thermal_zone", failure, "type")) {
    const auto matches = [&](std::string_view prefix) { return zone.name.starts_with(prefix); };
    if (std::none_of(prefixes.begin(), prefixes.end(), matches)) continue;
    zones.push_back({zone.name, zone.folder + "/temp"});
  }
  return zones;
}

absl::Status ReadTemperatures(Os& os, const std::vector<Sensor>& sensors, Gauges& celsius) {
  absl::Status failure;
  for (const Sensor& sensor : sensors) {
    const absl::StatusOr<double> value = ReadCelsius(os, sensor.path);
    KeepWorst(failure, value.status());
    if (value.ok()) celsius[sensor.label] = *value;
  }
  return failure;
}

TemperatureSensors TemperatureSensors::OfBlock(const std::vector<std::string_view>& prefixes) {
  TemperatureSensors zones([prefixes](Os& os, absl::Status& why_none) {
    why_none = absl::OkStatus();
    auto found = ListThermalZones(os, prefixes, why_none);
    // Another block's broken zone is not a failure of this block.
    if (!absl::IsPermissionDenied(why_none))
      why_none = absl::NotFoundError(absl::StrCat("no thermal zone is named ", prefixes.front()));
    return found;
  });
  zones.may_power_down_ = true;
  return zones;
}

absl::StatusOr<Gauges> TemperatureSensors::Read(Os& os) {
  if (discovery_.Due(os.Now())) sensors_ = list_(os, why_none_);
  if (sensors_.empty()) return why_none_;
  Gauges celsius;
  const absl::Status failure = ReadTemperatures(os, sensors_, celsius);
  if (!celsius.empty()) return celsius;
  if (!may_power_down_ || absl::IsPermissionDenied(failure)) return failure;
  return absl::NotFoundError(sensors_.back().label + " has no value, and may be powered down");
}

}  // namespace accelstat
