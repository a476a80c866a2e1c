// Applies Decide() to each process and device of a live snapshot.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "metrics/counter.h"
#include "metrics/decision.h"
#include "metrics/snapshot.h"

namespace accelstat {

class DoubtTracker {
 public:
  // Fills `busy_unknown` of the snapshot's processes and groups, and clears each ratio of 0 that
  // does not prove a process idle. The evidence covers at least the time since the previous call.
  void Update(Snapshot& snapshot, const Timing& timing, Instant now);

 private:
  // A device's counters at one time.
  struct Totals {
    Instant time;
    std::optional<double> unattributed_seconds;
    double attributed_seconds = 0;
    std::map<std::string, double> awake_seconds;
    std::optional<double> joules;
    std::optional<double> interrupts;
  };
  struct HeldDoubt {
    Doubt doubt = Doubt::kNoBusyTime;
    Instant seen;
  };

  static Totals TotalsOf(const Device& device, Instant now);
  Evidence DeviceEvidence(const Device& device, const Timing& timing, Instant now);
  void UpdateGroups(Snapshot& snapshot, Instant now);

  std::map<std::string, std::deque<Totals>> history_;  // By device.
  // By a group's labels, its pid and the device.
  std::map<std::tuple<ProcessLabels, std::optional<int>, std::string>, HeldDoubt> held_;
};

}  // namespace accelstat
