// Readers for hwmon and thermal zones. The listings keep their worst error in `failure`.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "platform/linux/sysfs.h"
#include "util/rate_limiter.h"

namespace accelstat {

struct Sensor {
  std::string label;
  std::string path;
};

// Lists the files `kind`N`suffix`, such as temp1_input, of an hwmon chip that ListClassDevices()
// found. A sensor without a label file is labelled with its channel, such as fan1.
std::vector<Sensor> ListHwmonSensors(Os& os, const ClassDevice& chip, std::string_view kind,
                                     std::string_view suffix, absl::Status& failure);

// Lists the thermal zones whose type starts with one of `prefixes`, labelled with their type.
std::vector<Sensor> ListThermalZones(Os& os, const std::vector<std::string_view>& prefixes,
                                     absl::Status& failure);

// Stores each temperature that can be read under its label, and returns the worst error.
absl::Status ReadTemperatures(Os& os, const std::vector<Sensor>& sensors, Gauges& celsius);

// A set of temperature sensors, which is listed again every 30 seconds.
class TemperatureSensors {
 public:
  // Returns the sensors, and sets `why_none` to the error to report if there are none.
  using Lister = std::function<std::vector<Sensor>(Os&, absl::Status& why_none)>;
  explicit TemperatureSensors(Lister list) : list_(std::move(list)) {}

  // Selects the thermal zones of one block of a chip, by the prefixes of their types. Such a zone
  // is invalid while the block is powered down, so an invalid value counts as absent.
  static TemperatureSensors OfBlock(const std::vector<std::string_view>& prefixes);

  // Returns degrees Celsius by label. Fails only if no sensor can be read.
  absl::StatusOr<Gauges> Read(Os& os);

 private:
  Lister list_;
  bool may_power_down_ = false;
  RateLimiter discovery_{absl::Seconds(30)};
  absl::Status why_none_;
  std::vector<Sensor> sensors_;
};

}  // namespace accelstat
