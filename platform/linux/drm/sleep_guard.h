// Decides when the files that wake a GPU may be read.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "platform/linux/drm/devices.h"
#include "platform/os/os.h"

namespace accelstat {

enum class Wakefulness {
  kAwake,    // Read what you like.
  kResting,  // Awake but idle. Read nothing that wakes it, so that it can fall asleep.
  kAsleep,
};

// Each waking read restarts the timer after which an idle device suspends, so polling would keep
// it up for good. An idle device is therefore read only in turns, further apart than that timer.
// All probes share one guard, so that their turns fall together. Thread-safe.
class SleepGuard {
 public:
  SleepGuard(std::shared_ptr<Os> os, absl::Duration interval);

  // Call once before each sample's waking reads. `reader` names the caller.
  Wakefulness Ask(const DrmDevice& device, std::string_view reader);

  // Says that something else keeps the device up, so that reading it does no harm.
  void NoteWork(const std::string& bus_id);

  // A number that changes with each sleep, in which the device's registers and clocks may have
  // stood still or been reset. As of the last Ask().
  int SleepCount(const std::string& bus_id);

  // What a device counts between its last reading and its sleep is lost. This is how long it may go
  // unread and still be found awake after its work. As of the last Ask().
  absl::Duration LongestPause(const DrmDevice& device);

 private:
  struct State {
    Instant worked;
    Instant read;
    Instant slept = -absl::InfiniteDuration();
    bool has_runtime_pm = false;
    bool asleep = false;
    uint64_t suspended_millis = 0;
    int sleep_count = 0;
    std::set<std::string, std::less<>> had_turn;
  };
  State& StateOf(const std::string& bus_id, Instant now);

  const std::shared_ptr<Os> os_;
  const absl::Duration grace_;
  std::mutex mutex_;
  std::map<std::string, State> states_;
};

}  // namespace accelstat
