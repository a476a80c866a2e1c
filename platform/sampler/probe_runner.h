// Runs one probe on a thread of its own, with one read in flight.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/time/time.h"
#include "metrics/assembler.h"
#include "platform/probe.h"

namespace accelstat {

// Polls or reads a probe once. Returns its readings oldest first, or none if the poll found no
// change. An exception becomes a failed reading.
std::vector<std::shared_ptr<const Readings>> TakeReadings(Probe& probe, bool may_poll);

class ProbeRunner {
 public:
  ProbeRunner(NamedProbe probe, absl::Duration reuse_read_within);
  ProbeRunner(const ProbeRunner&) = delete;
  ProbeRunner& operator=(const ProbeRunner&) = delete;
  // Does not wait for a read that is stuck: its thread keeps the probe alive.
  ~ProbeRunner();

  // Starts a read and returns true, unless the previous one is still in flight. Until the next
  // call, a probe whose readings lack `can_wait` is also read at each `interval`.
  bool Start(std::optional<absl::Duration> interval);

  // Returns when no read is in flight, or at the deadline.
  void Wait(std::chrono::steady_clock::time_point deadline);

  // Returns the latest readings, or none if a read has been in flight for `stuck_after`.
  ProbeResult TakeResult(absl::Duration stuck_after);

  // If the last result was taken before its read had returned, waits until the read returns or is
  // stuck. Returns whether there was such a read and it has returned.
  bool WaitForLateRead(absl::Duration stuck_after);

 private:
  struct Shared;
  static void Run(const std::shared_ptr<Shared>& shared);

  std::string name_;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
  bool last_read_was_late_ = false;
};

}  // namespace accelstat
