#include "metrics/presence_tracker.h"

#include "absl/algorithm/container.h"

namespace accelstat {
namespace {

bool ListsAllItsDevices(const ProbeState& probe) {
  return probe.up && !probe.starting && absl::c_none_of(probe.sources, [](const Source& source) {
           return source.name == kDevicesSource &&
                  (source.state == SourceState::kFailing || source.state == SourceState::kDenied);
         });
}

}  // namespace

void PresenceTracker::Update(const Reporters& reporters, Snapshot& snapshot) {
  for (const auto& [name, probes] : reporters) known_.erase(name);
  for (const Device& device : snapshot.devices) known_[device.name] = {reporters.at(device.name)};
  for (auto& [name, device] : known_) {
    if (reporters.contains(name)) continue;
    for (const ProbeState& probe : snapshot.probes) {
      if (device.probes.contains(probe.name) && ListsAllItsDevices(probe)) device.missing = true;
    }
    if (device.missing) snapshot.missing_devices.push_back(name);
  }
}

}  // namespace accelstat
