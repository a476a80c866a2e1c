// Decides when a GPU that can power down may be queried. A query wakes such a GPU, and polling
// keeps it awake: the driver checks for idleness every 5 s (open-gpu-kernel-modules,
// dynamic-power.c).
#pragma once

#include <optional>

#include "metrics/counter.h"

namespace accelstat::nvidia {

class SleepPolicy {
 public:
  // Call this at each read of an awake GPU. `stirred` says that there is a sign of new work which
  // needs no query, such as a new process that has the GPU open.
  bool MayQuery(Instant now, bool stirred);

  void NoteWork(Instant now) { quiet_since_ = now; }
  // Whatever wakes the GPU next is worth a look at once.
  void NoteAsleep() { *this = SleepPolicy(); }

 private:
  absl::Duration patience_ = absl::Seconds(5);  // How long the GPU must be idle before a rest.
  std::optional<Instant> quiet_since_;
  std::optional<Instant> resting_since_;
};

}  // namespace accelstat::nvidia
