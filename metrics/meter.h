// Helpers for a probe whose source is not a cumulative count.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "metrics/counter.h"

namespace accelstat {

// Integrates an instantaneous load into a count of busy time.
class LoadIntegrator {
 public:
  // Assumes that the load has been `ratio` since the last call.
  Count Add(double ratio, Instant now);

  // Call this when the load cannot be read. The time until the next Add() is then not counted.
  void Interrupt() {
    if (last_) ++epoch_;
    last_.reset();
  }

 private:
  std::optional<Instant> last_;
  uint64_t nanoseconds_ = 0;
  uint64_t epoch_ = 0;
};

// Integrates an instantaneous rate, such as watts, into a count, such as joules.
class RateIntegrator {
 public:
  // Assumes that the rate has been `per_second` since the last call. An unknown rate gives no
  // count, and the time until the next call is then not counted.
  std::vector<Count> Add(std::optional<double> per_second, Instant now);

 private:
  std::optional<Instant> last_;
  std::optional<Summed> sum_;
};

// Adds up amounts that each cover a span of time. The rate is computed over the latest spans that
// make up an interval, so gaps between spans do not lower it.
class Meter {
 public:
  Meter(absl::Duration interval, Instant now) : interval_(interval), sum_{.since = now} {
    Restart();
  }

  void Add(double amount, absl::Duration length);

  // Forgets the history from which the rate is computed.
  void Restart();

  Count ToCount(Instant now) const { return {.time = now, .summed = sum_}; }

 private:
  absl::Duration interval_;
  Summed sum_;
  absl::Duration covered_;
  RateWindow window_;
};

}  // namespace accelstat
