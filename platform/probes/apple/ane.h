// Reads the Apple Neural Engine (ANE): its load, and the apps and processes that use it.
#pragma once

#include <map>
#include <optional>

#include "metrics/meter.h"
#include "platform/probes/apple/ane_throttling.h"
#include "platform/probes/apple/coalitions.h"
#include "platform/probes/apple/energy.h"
#include "platform/probes/apple/processes.h"
#include "platform/probes/apple/system.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

class Ane {
 public:
  explicit Ane(Os& os) : os_(os) {}

  // Fills `device` and adds its clients, their apps and its sources to `out`. Returns an error if
  // there is no ANE. If `energy` is listed, the ANE exists.
  absl::Status Read(const System& system, const RailEnergy& energy, const CoalitionGains& gains,
                    Processes& processes, DeviceReading& device, Readings& out);

 private:
  struct App {
    uint64_t nanoseconds = 0;
    uint64_t nanojoules = 0;
    OwnerReading owner;  // From the last sample in which the app had a process.
  };

  void Identify();
  absl::Status ReadBusyTime(const CoalitionGains& gains, Processes& processes,
                            DeviceReading& device, Readings& out);
  // Fills `device.awake` from the best signal that this chip has, and returns its description.
  absl::StatusOr<std::string_view> ReadAwakeTime(DeviceReading& device);
  absl::Status DropFalseSleep(const RailEnergy& energy, DeviceReading& device);
  absl::Status ReadTraffic(DeviceReading& device);
  void ReadHolders(Processes& processes, const DeviceReading& device, Readings& out);

  Os& os_;
  RateLimiter identify_limiter_{absl::Minutes(1)};
  absl::Status found_;
  int engines_ = 1;
  std::optional<int> cores_;
  std::string driver_;

  LoadIntegrator powered_;
  uint64_t awake_ticks_ = 0;  // Of all parts, at the last sample.
  AneThrottling throttling_;
  uint64_t nanoseconds_ = 0;
  std::map<uint64_t, App> apps_;  // Apps that have used the ANE since we started, by coalition.
};

}  // namespace accelstat::apple
