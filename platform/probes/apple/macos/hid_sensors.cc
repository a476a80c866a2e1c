#include "platform/probes/apple/macos/hid_sensors.h"

#include <array>

namespace accelstat::mac {

void HidSensors::Connect() {
  constexpr int32_t kVendorPage = 0xff00;
  constexpr int32_t kTemperatureUsage = 5;
  const CfOwned page_key = cf_.String("PrimaryUsagePage");
  const CfOwned usage_key = cf_.String("PrimaryUsage");
  const CfOwned page = cf_.Own(cf_.number_create(nullptr, CoreFoundation::kInt32, &kVendorPage));
  const CfOwned usage =
      cf_.Own(cf_.number_create(nullptr, CoreFoundation::kInt32, &kTemperatureUsage));
  std::array<CfRef, 2> keys = {page_key.get(), usage_key.get()};
  std::array<CfRef, 2> values = {page.get(), usage.get()};
  const CfOwned matching = cf_.Own(cf_.dictionary_create(
      nullptr, keys.data(), values.data(), keys.size(), cf_.key_callbacks, cf_.value_callbacks));
  client_ = cf_.Own(calls_.create(nullptr));
  if (client_) calls_.set_matching(client_.get(), matching.get());
}

absl::StatusOr<ValueTree> HidSensors::Read() {
  constexpr int32_t kTemperatureEvent = 15;
  if (absl::Status status = Missing(cf_, calls_); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  if (!client_) Connect();
  if (!client_) return absl::NotFoundError("the HID event system cannot be reached");
  const CfOwned services = cf_.Own(calls_.services(client_.get()));
  const CfOwned product = cf_.String("Product");
  ValueTree::Array sensors;
  for (const CfRef service : cf_.Items(services.get())) {
    const CfOwned name = cf_.Own(calls_.property(service, product.get()));
    const CfOwned event = cf_.Own(calls_.event(service, kTemperatureEvent, 0, 0));
    if (!event) continue;
    sensors.emplace_back(
        ValueTree::Dictionary{{"name", cf_.Text(name.get())},
                              {"celsius", calls_.value(event.get(), kTemperatureEvent << 16)}});
  }
  return ValueTree(std::move(sensors));
}

}  // namespace accelstat::mac
