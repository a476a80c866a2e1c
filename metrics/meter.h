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
  // What the rate is taken to have been between two readings.
  enum class Rule { kLatestReading, kMeanOfBothReadings };

  RateIntegrator() = default;
  explicit RateIntegrator(Rule rule) : rule_(rule) {}

  // Returns the amount since the last call. The time before and after an unknown rate gives none.
  double Advance(std::optional<double> per_second, Instant now);

  // Advances, and returns the sum of the amounts. An unknown rate gives no count.
  std::vector<Count> Add(std::optional<double> per_second, Instant now);

 private:
  Rule rule_ = Rule::kLatestReading;
  std::optional<double> last_rate_;
  Instant last_time_;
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
