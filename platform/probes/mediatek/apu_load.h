// The APU's busy time, runs and latency, for the device and for each process.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "metrics/meter.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/probes/mediatek/command_source.h"
#include "platform/probes/mediatek/residency.h"
#include "platform/process/process_scanner.h"
#include "util/rate_limiter.h"

namespace accelstat::mediatek {

class ApuLoad {
 public:
  ApuLoad(Os& os, absl::Duration interval, bool may_trace)
      : os_(os), interval_(interval), may_trace_(may_trace) {}

  // Reads what is new, at most once a second. `power` was read just before, if it can be.
  void Advance(const std::optional<Residency::Reading>& power, ProcessScanner& scan);

  // The processes that have sent commands and are yet to be named.
  std::vector<int> Unnamed() const;

  // Fills `device`, and adds its clients, their owners and its sources to `out`.
  void Report(const ScanResult& scan, DeviceReading& device, Readings& out);

 private:
  struct Totals {
    Totals(absl::Duration interval, Instant now);
    void Add(const Work& work, absl::Duration covered, absl::Duration interval, Instant now);

    Meter busy;
    std::map<std::string, Meter> results;
    std::vector<Latency> latencies;
  };
  struct Account {
    Totals totals;
    std::string id;
    OwnerReading owner;   // Without a key until the walk has been asked.
    bool active = false;  // In the last window.
    Instant seen;
  };

  absl::StatusOr<CommandWindow> ReadBest(bool off);
  absl::StatusOr<CommandWindow> ReadLog(bool off);
  void Add(const CommandWindow& window, Instant now);
  Account& AccountOf(int pid, Instant now);
  ClientReading ToClient(const Account& account, bool holds, Instant now) const;
  void AddSources(const std::string& bus_id, Readings& out) const;

  Os& os_;
  const absl::Duration interval_;
  const bool may_trace_;
  // A read of the ring formats all of it with interrupts off.
  RateLimiter reading_{absl::Milliseconds(950)};
  RateLimiter checking_{absl::Seconds(30)};
  std::unique_ptr<CommandSource> trace_;
  std::unique_ptr<CommandSource> log_;
  CommandSource* source_ = nullptr;
  absl::Status status_;  // Why there are no figures, if so.
  absl::Status trace_status_;
  std::optional<uint64_t> power_at_last_read_;
  bool was_off_ = false;
  bool seen_awake_ = false;
  bool power_misleads_ = false;  // Commands have run while its count stood still.
  uint64_t lost_before_ = 0;     // By sources that have been dropped.

  std::optional<Totals> device_;
  std::map<int, Account> accounts_;  // By pid.
  uint64_t serial_ = 0;
};

}  // namespace accelstat::mediatek
