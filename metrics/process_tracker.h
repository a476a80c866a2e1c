// Keeps the counters of processes, and of the groups that they are summed into for metrics.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "metrics/client_tracker.h"
#include "metrics/counter.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

struct GroupingOptions {
  bool pid_label = false;
  int max_groups = 100;  // The rest is summed as "(other)". 0 leaves out processes altogether.
};

// An owner with what it has done since the last update.
struct OwnerWork {
  const OwnerReading* reading = nullptr;
  std::string probe;
  std::map<std::string, std::vector<const ClientWork*>> clients;  // By device name, if any.
};

class ProcessTracker {
 public:
  explicit ProcessTracker(GroupingOptions options) : options_(options) {}

  // Fills the snapshot's processes and groups. The owners that a probe in `probes_down` last
  // reported are neither alive nor gone: they are withheld until it is back.
  void Update(const std::vector<OwnerWork>& owners, const std::set<std::string>& probes_down,
              const Timing& timing, Instant now, Snapshot& snapshot);

 private:
  // Only gains are added to these, so an owner can change its labels without a jump anywhere.
  struct Totals {
    std::optional<CpuTime> cpu;
    std::map<std::string, DeviceUse> devices;
    RuntimeUse runtime;

    void ClearGauges();
    void Add(const std::string& device, const ClientWork& client, bool of_group);
  };
  struct Owner {
    Counter user;
    Counter system;
    Totals totals;
    Instant seen;
  };
  struct Group {
    Totals totals;
    std::string probe;  // That of its latest member.
    bool alive = false;
    Instant seen;
  };
  using GroupKey = std::pair<ProcessLabels, std::optional<int>>;

  Group& GroupOf(const Process& process);
  Process Account(const OwnerWork& work, const Timing& timing, Instant now);

  GroupingOptions options_;
  std::map<std::string, Owner> owners_;
  std::map<GroupKey, Group> groups_;
};

}  // namespace accelstat
