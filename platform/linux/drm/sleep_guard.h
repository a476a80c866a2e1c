// Decides when a probe may read the files that wake a GPU.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "platform/linux/drm/devices.h"

namespace accelstat {

enum class PowerState {
  kAwake,  // Any file may be read.
  kIdle,   // Awake but idle. Read no waking file, so that the GPU can suspend.
  kSuspended,
};

// Each waking read restarts the device's autosuspend timer, so polling would keep the device awake
// forever. An idle device is therefore read in rounds that are further apart than that timer. All
// probes share one guard, so that they read in the same rounds. Thread-safe.
class SleepGuard {
 public:
  SleepGuard(std::shared_ptr<Os> os, absl::Duration interval);

  // Call once before each sample's waking reads. `reader` names the caller.
  PowerState CheckBeforeRead(const DrmDevice& device, std::string_view reader);

  // Records that something else keeps the device awake, so that reading it does no harm.
  void RecordActivity(const std::string& bus_id);

  // Returns how often the device has suspended, as of the last CheckBeforeRead(). While it was
  // suspended, its registers and clocks may have stopped or been reset.
  int SleepCount(const std::string& bus_id);

  // Returns how long the device may go unread and still be found awake after a job, as of the last
  // CheckBeforeRead(). Whatever a device counts between its last reading and a suspend is lost.
  absl::Duration MaxReadInterval(const DrmDevice& device);

 private:
  struct State {
    Instant last_activity;
    Instant last_read;
    Instant last_suspended = -absl::InfiniteDuration();
    bool has_runtime_pm = false;
    bool asleep = false;
    uint64_t suspended_millis = 0;
    int sleep_count = 0;
    std::set<std::string, std::less<>> readers_this_round;
  };
  State& StateOf(const std::string& bus_id, Instant now);

  const std::shared_ptr<Os> os_;
  const absl::Duration grace_;
  std::mutex mutex_;
  std::map<std::string, State> states_;
};

}  // namespace accelstat
