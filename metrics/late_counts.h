// Corrects the ratios of clients whose driver counts work only when it is switched out.
//
// Intel's compute runtime keeps one context running under steady work. Its count then moves in
// steps seconds apart, or stands still until the work ends. A device cannot sleep with a context
// running, so the counts are up to date whenever the device has slept.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "metrics/client_tracker.h"

namespace accelstat {

// Keeps the state of one device's clients. No time is added or dropped: only ratios change.
class LateCounts {
 public:
  // Spreads each late step over the time that it covers, and marks the clients that may be stalled.
  // `awake_ratio` is that of the parts that run models.
  void Correct(const std::vector<ClientWork*>& clients, std::optional<double> awake_ratio);

 private:
  struct Step {
    Instant time;
    double total = 0;
  };
  struct History {
    void Add(const EngineWork& work, bool stayed_awake);

    std::optional<Instant> last_time;
    Instant up_to_date;  // When the count was last known to be complete.
    bool moved_last = false;
    Instant last_late_step = -absl::InfiniteDuration();
    double total = 0;
    std::deque<Step> steps;  // Empty unless the count moves in late steps.
    std::optional<double> ratio;
  };

  std::map<std::pair<std::string, EngineId>, History> histories_;  // By client and engine.
};

}  // namespace accelstat
