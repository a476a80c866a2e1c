// Apple's Neural Engine, the time of the apps that use it, and the processes that hold it.
#pragma once

#include <map>
#include <optional>

#include "platform/probes/apple/ane_awake.h"
#include "platform/probes/apple/growth.h"
#include "platform/probes/apple/processes.h"
#include "platform/probes/apple/system.h"
#include "util/rate_limiter.h"

namespace accelstat::apple {

class Ane {
 public:
  explicit Ane(Os& os) : os_(os) {}

  // Fills `device`, and adds its clients, the apps that own some of them, and its sources to
  // `out`. Returns why there is no ANE, if so. `has_energy` is one more sign that there is.
  absl::Status Read(const System& system, bool has_energy, Processes& processes,
                    DeviceReading& device, Readings& out);

 private:
  struct App {
    uint64_t nanoseconds = 0;
    OwnerReading owner;  // As it was while it had a process.
  };

  void Identify();
  absl::Status ReadTime(Processes& processes, DeviceReading& device, Readings& out);
  absl::Status ReadTraffic(DeviceReading& device);
  void ReadHolders(Processes& processes, const DeviceReading& device, Readings& out);

  Os& os_;
  RateLimiter finding_{absl::Minutes(1)};
  absl::Status found_;
  int engines_ = 1;
  std::optional<int> cores_;
  std::string driver_;

  AneAwake awake_;
  Growth coalitions_;
  std::optional<Instant> coalitions_read_;
  bool counted_ = false;  // Some coalition has had time, so the driver does count it.
  uint64_t nanoseconds_ = 0;
  std::map<uint64_t, App> apps_;  // Those that have used it under our watch, by coalition.
};

}  // namespace accelstat::apple
