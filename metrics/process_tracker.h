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
  // Living groups come before ended ones, and further groups are summed as "(other)". 0 leaves out
  // all processes.
  int max_groups = 100;
};

// An owner, with its clients' work since the last update.
struct OwnerWork {
  const OwnerReading* reading = nullptr;
  std::string probe;
  // By device name, which may be empty.
  std::map<std::string, std::vector<const ClientWork*>> clients;
};

class ProcessTracker {
 public:
  explicit ProcessTracker(GroupingOptions options) : options_(options) {}

  // Fills the snapshot's processes and groups. Owners that were last reported by a probe in
  // `probes_down` may or may not be alive, so they are left out until that probe recovers.
  void Update(const std::vector<OwnerWork>& owners, const std::set<std::string>& probes_down,
              const Timing& timing, Instant now, Snapshot& snapshot);

 private:
  // Only gains are added to these totals, so no counter jumps when an owner's labels change.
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
    std::string probe;  // The probe that reported the latest member.
    bool alive = false;
    Instant seen;
  };
  using GroupKey = std::pair<ProcessLabels, std::optional<int>>;

  static GroupKey OtherKey() { return {{.process = "(other)"}, std::nullopt}; }
  bool HasFreeSlot() const;
  bool DropLongestEndedGroup(const std::set<GroupKey>& living);
  int AdmitLiving(const std::vector<OwnerWork>& owners, const std::vector<GroupKey>& keys,
                  const std::set<GroupKey>& withheld);
  Group& GroupOf(const GroupKey& key);
  Process UpdateOwner(const OwnerWork& work, const GroupKey& key, const Timing& timing,
                      Instant now);

  GroupingOptions options_;
  std::map<std::string, Owner> owners_;
  std::map<GroupKey, Group> groups_;
};

}  // namespace accelstat
