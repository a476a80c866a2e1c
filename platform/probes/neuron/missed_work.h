// Notices model runs that the busy time does not show, so that a zero is not taken for idleness.
//
// neuron-monitor lists only applications that still run, so it never reports the work of an
// application's last period. The driver's count of runs includes that work, on every version.
#pragma once

#include <cstdint>
#include <map>

#include "metrics/counter.h"

namespace accelstat::neuron {

class MissedWork {
 public:
  // Compares a core's total of runs with its total busy time, which may be `delay` late.
  void Compare(int device, int core, uint64_t runs, double busy_seconds, absl::Duration delay,
               Instant now);

  // Records that a device may have done work that cannot be checked.
  void Record(int device, Instant now) { devices_[device].unchecked = now; }

  // Returns true if the device's busy time may have missed work within the last minute.
  bool IsRecent(int device, Instant now) const;

 private:
  struct Core {
    uint64_t runs = 0;
    double busy_seconds = 0;
    Instant last_busy = -absl::InfiniteDuration();
    Instant missed = -absl::InfiniteDuration();
  };
  struct Device {
    std::map<int, Core> cores;
    Instant unchecked = -absl::InfiniteDuration();
  };
  std::map<int, Device> devices_;
};

}  // namespace accelstat::neuron
