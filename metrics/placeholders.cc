#include "metrics/placeholders.h"

#include <set>
#include <string>

#include "absl/algorithm/container.h"

namespace accelstat {
namespace {

bool Replaces(const DeviceReading& device, const DeviceReading& placeholder) {
  if (device.placeholder) return false;
  if (device.bus_id == placeholder.bus_id) return true;
  // A placeholder that only a node revealed has no address to compare.
  if (!placeholder.hardware_id.empty() || device.family != placeholder.family) return false;
  return (!placeholder.vendor.empty() && device.vendor == placeholder.vendor) ||
         (!placeholder.driver.empty() && device.driver == placeholder.driver);
}

}  // namespace

std::shared_ptr<const Readings> DropReplacedPlaceholders(
    std::shared_ptr<const Readings> readings, const std::vector<const DeviceReading*>& devices) {
  if (!readings) return readings;
  std::set<std::string> replaced;
  for (const DeviceReading& own : readings->devices) {
    const auto replaces = [&](const DeviceReading* device) { return Replaces(*device, own); };
    if (own.placeholder && absl::c_any_of(devices, replaces)) replaced.insert(own.bus_id);
  }
  if (replaced.empty()) return readings;
  if (replaced.size() == readings->devices.size()) return std::make_shared<Readings>();
  auto kept = std::make_shared<Readings>(*readings);
  std::erase_if(kept->devices, [&](const auto& item) { return replaced.contains(item.bus_id); });
  std::erase_if(kept->clients, [&](const auto& item) { return replaced.contains(item.bus_id); });
  std::erase_if(kept->sources, [&](const auto& item) { return replaced.contains(item.device); });
  return kept;
}

}  // namespace accelstat
