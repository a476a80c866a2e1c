// Turns the probes' readings into snapshots. The trackers that it owns keep the counters' state.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "metrics/client_tracker.h"
#include "metrics/device_tracker.h"
#include "metrics/doubt_tracker.h"
#include "metrics/host_tracker.h"
#include "metrics/presence_tracker.h"
#include "metrics/process_tracker.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

// A probe's latest readings. The same readings may be passed again while the next read is running.
struct ProbeResult {
  std::string name;
  std::shared_ptr<const Readings> readings;  // Null while the probe is stuck.
  absl::Duration duration;                   // How long the read took, or has taken so far.
  // Readings from between two samples, by a sequence number that all probes share. They are counted
  // before `readings`.
  std::map<uint64_t, std::shared_ptr<const Readings>> earlier;
};

struct AssemblerOptions {
  std::string version;
  absl::Duration interval = absl::Seconds(1);
  GroupingOptions grouping;
};

// Not thread-safe.
class Assembler {
 public:
  Assembler(AssemblerOptions options, Instant started)
      : options_(std::move(options)),
        timing_{started, options_.interval},
        processes_(options_.grouping) {}

  // Where two results give the same value, the one that comes first is used.
  Snapshot Assemble(const std::vector<ProbeResult>& results, Instant now, absl::Time wall_time);

 private:
  struct ProbeHistory {
    std::shared_ptr<const Readings> last;
    bool was_present = false;
    uint64_t errors = 0;
  };

  Snapshot AssembleLatest(const std::vector<ProbeResult>& results, Instant now);
  void CountEarlier(const std::vector<ProbeResult>& results, Instant now);
  ProbeState StateOf(const ProbeResult& result);
  PresenceTracker::Reporters ListReporters(const std::vector<ProbeResult>& results) const;
  std::vector<OwnerWork> MatchOwners(const std::vector<ProbeResult>& results,
                                     const std::vector<ClientWork>& clients) const;

  AssemblerOptions options_;
  Timing timing_;
  std::map<std::string, ProbeHistory> history_;
  ClientTracker clients_;
  DeviceTracker devices_;
  PresenceTracker presence_;
  ProcessTracker processes_;
  DoubtTracker doubts_;
  HostTracker host_;
};

}  // namespace accelstat
