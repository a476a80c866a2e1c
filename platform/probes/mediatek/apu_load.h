// Computes the APU's busy time, executions and latency, for the device and for each process.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platform/linux/runtime_pm.h"
#include "platform/probes/mediatek/command_source.h"
#include "platform/process/holder_tracker.h"
#include "platform/process/process_scanner.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {

class ApuLoad {
 public:
  ApuLoad(Os& os, absl::Duration interval, bool may_trace)
      : os_(os), interval_(interval), may_trace_(may_trace) {}

  // Reads new commands, at most once a second. `power` and `interrupts` were read just before.
  void ReadCommands(const std::optional<AwakeTracker::Reading>& power,
                    const std::optional<Count>& interrupts, ProcessScanner& scanner);

  // Returns whether commands have run while the awake counter stood still.
  bool power_unreliable() const { return power_unreliable_; }

  // Returns the pids that have sent commands but have not been found by the process scan yet.
  std::vector<int> UnidentifiedPids() const;

  // Fills `device`, and adds its clients, their owners and its sources to `out`.
  void AddReadings(const ScanResult& scan, DeviceReading& device, Readings& out);

 private:
  struct Totals {
    void Add(const Work& work, absl::Duration covered, absl::Duration interval, Instant now);

    Meter busy;
    std::map<std::string, Meter> results;
    std::vector<Latency> latencies;
  };
  struct ProcessTotals {
    Totals totals;
    std::string id;
    OwnerReading owner;   // Has no key until the process scan has looked for the pid.
    bool active = false;  // The process had commands in the last window.
    Instant seen;
  };

  absl::StatusOr<CommandWindow> ReadBest(bool off);
  absl::StatusOr<CommandWindow> ReadLog(bool off);
  void Add(const CommandWindow& window, Instant now);
  ProcessTotals& TotalsOf(int pid, Instant now);
  ClientReading ToClient(const ProcessTotals& usage, bool holds, Instant now) const;
  void AddSources(const std::string& bus_id, Readings& out) const;

  Os& os_;
  const absl::Duration interval_;
  const bool may_trace_;
  // The kernel formats the whole ring buffer with interrupts off on each read.
  RateLimiter log_read_{absl::Milliseconds(950)};
  RateLimiter recheck_while_off_{absl::Seconds(30)};
  std::unique_ptr<CommandSource> trace_;
  std::unique_ptr<CommandSource> log_;
  CommandSource* source_ = nullptr;
  absl::Status status_;  // If not OK, why there are no figures.
  absl::Status trace_status_;
  std::optional<uint64_t> power_at_last_read_;
  std::optional<uint64_t> interrupts_at_last_read_;
  bool was_off_ = false;
  bool seen_awake_ = false;
  bool power_unreliable_ = false;
  uint64_t lost_before_ = 0;  // Events lost by sources that are no longer used.

  std::optional<Totals> device_;
  std::map<int, ProcessTotals> processes_;  // By pid.
  HolderTracker holders_;
  uint64_t serial_ = 0;
};

}  // namespace accelstat::mediatek
