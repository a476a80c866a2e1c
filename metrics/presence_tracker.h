// Finds the devices that have vanished.
#pragma once

#include <map>
#include <set>
#include <string>

#include "metrics/snapshot.h"

namespace accelstat {

// A device has vanished when a working probe that used to report it no longer does. While all its
// probes are down, a device is neither present nor missing.
class PresenceTracker {
 public:
  // The names of the probes that report each device, by the device's name.
  using Reporters = std::map<std::string, std::set<std::string>>;

  // Fills the snapshot's `missing_devices`. A device that is in `reporters` but not in the snapshot
  // was a placeholder that gave way to a real reading, and is forgotten.
  void Update(const Reporters& reporters, Snapshot& snapshot);

 private:
  struct KnownDevice {
    std::set<std::string> probes;
    bool missing = false;
  };
  std::map<std::string, KnownDevice> known_;  // By name.
};

}  // namespace accelstat
