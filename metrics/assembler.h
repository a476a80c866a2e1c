// Turns the probes' readings into snapshots. The only owner of counters' state.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "metrics/client_tracker.h"
#include "metrics/device_tracker.h"
#include "metrics/host_tracker.h"
#include "metrics/process_tracker.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

// A probe's latest readings. The same ones may be handed in again while it works on the next.
struct ProbeResult {
  std::string name;
  std::shared_ptr<const Readings> readings;  // Null while the probe is stuck.
  absl::Duration duration;                   // Of the read, or of the wait for it so far.
  // From between two samples, by their turn among those of all probes. They are counted first.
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

  // `reports` are ordered best source first.
  Snapshot Assemble(const std::vector<ProbeResult>& results, Instant now, absl::Time wall_time);

 private:
  struct ProbeHistory {
    std::shared_ptr<const Readings> last;
    bool was_present = false;
    uint64_t errors = 0;
  };

  Snapshot AssembleLatest(const std::vector<ProbeResult>& results, Instant now);
  void CountEarlier(const std::vector<ProbeResult>& results, Instant now);
  ProbeState Judge(const ProbeResult& result);
  std::vector<OwnerWork> MatchOwners(const std::vector<ProbeResult>& results,
                                     const std::vector<ClientWork>& clients) const;

  AssemblerOptions options_;
  Timing timing_;
  std::map<std::string, ProbeHistory> history_;
  ClientTracker clients_;
  DeviceTracker devices_;
  ProcessTracker processes_;
  HostTracker host_;
};

}  // namespace accelstat
