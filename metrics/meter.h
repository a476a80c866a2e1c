// Sums for a probe whose source is no running count.
#pragma once

#include <cstdint>
#include <optional>

#include "metrics/counter.h"

namespace accelstat {

// Turns a load that is only ever known for the moment into a count of busy time.
class LoadIntegrator {
 public:
  // `ratio` is taken to have held since the last call.
  Count Add(double ratio, Instant now);

  // The load could not be read, so the time until it can is not counted.
  void Interrupt() {
    if (last_) ++epoch_;
    last_.reset();
  }

 private:
  std::optional<Instant> last_;
  uint64_t nanoseconds_ = 0;
  uint64_t epoch_ = 0;
};

// Adds up amounts that each belong to a stretch of time. Its rate is over the last stretches that
// make up an interval, so time that none of them covers does not lower it.
class Meter {
 public:
  Meter(absl::Duration interval, Instant now) : interval_(interval), sum_{.since = now} {
    Restart();
  }

  void Add(double amount, absl::Duration length);

  // The rate so far says nothing of what follows.
  void Restart();

  Count ToCount(Instant now) const { return {.time = now, .summed = sum_}; }

 private:
  absl::Duration interval_;
  Summed sum_;
  absl::Duration covered_;
  RateWindow window_;
};

}  // namespace accelstat
