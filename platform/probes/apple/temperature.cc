#include "platform/probes/apple/temperature.h"

#include <numeric>

#include "platform/probes/apple/macos/queries.h"
#include "util/status.h"

namespace accelstat::apple {

const absl::StatusOr<double>& Thermometer::Read(Os& os) {
  if (reading_.Due(os.Now())) celsius_ = Measure(os);
  return celsius_;
}

absl::StatusOr<double> Thermometer::Measure(Os& os) const {
  std::vector<double> values;
  // A block that is powered down gives 0, or nonsense.
  const auto add = [&](const ValueTree& celsius) {
    if (celsius.number() > 0 && celsius.number() <= 150) values.push_back(*celsius.number());
  };
  absl::Status status;
  for (const char* key : smc_keys_) {
    ValueTree sensors;
    status.Update(Store(os.Query({mac_topic::kSmc, key}), sensors));
    for (const ValueTree::Entry& sensor : sensors.entries()) add(sensor.value);
  }
  ValueTree hid;
  if (values.empty()) status.Update(Store(os.Query({mac_topic::kHidTemperatures}), hid));
  for (const ValueTree& sensor : hid.items()) {
    for (const char* name : hid_names_) {
      if (sensor["name"].text().starts_with(name)) add(sensor["celsius"]);
    }
  }
  if (!values.empty()) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }
  if (!status.ok()) return status;
  return absl::NotFoundError("neither the SMC nor the HID system gives it now");
}

}  // namespace accelstat::apple
