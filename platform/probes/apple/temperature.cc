#include "platform/probes/apple/temperature.h"

#include <numeric>

#include "platform/probes/apple/macos/queries.h"
#include "util/status.h"

namespace accelstat::apple {

const absl::StatusOr<double>& Thermometer::Read(Os& os) {
  if (read_limiter_.Due(os.Now())) celsius_ = Measure(os);
  return celsius_;
}

absl::StatusOr<double> Thermometer::Measure(Os& os) const {
  std::vector<double> values;
  bool any_sensor = false;
  // The sensors of a powered-down block hold placeholders, which have been seen from -4 to 8.2.
  const auto add = [&](const ValueTree& celsius) {
    any_sensor = true;
    if (celsius.number() >= 10 && celsius.number() <= 150) values.push_back(*celsius.number());
  };
  absl::Status status;
  for (const char* key : smc_prefixes_) {
    ValueTree sensors;
    status.Update(Store(os.Query({mac_topic::kSmc, key}), sensors));
    for (const ValueTree::Entry& sensor : sensors.entries()) add(sensor.value);
  }
  ValueTree hid;
  if (values.empty()) status.Update(Store(os.Query({mac_topic::kHidTemperatures}), hid));
  for (const ValueTree& sensor : hid.items()) {
    for (const char* name : hid_prefixes_) {
      if (sensor["name"].text().starts_with(name)) add(sensor["celsius"]);
    }
  }
  if (!values.empty()) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }
  if (any_sensor) return absl::NotFoundError("the sensors give no value while their block is off");
  if (!status.ok()) return status;
  return absl::NotFoundError("neither the SMC nor the HID system reports this temperature");
}

}  // namespace accelstat::apple
