// Tracks one counter of a device or a process through the baseline and the run.
#pragma once

#include <optional>

namespace accelstat {

// The time from one snapshot to the next.
struct Step {
  double seconds = 0;
  bool in_baseline = false;
};

// A counter's increase above its baseline. Up to `spread` of the amount may be noise.
struct Increase {
  double amount = 0;
  double spread = 0;

  bool IsSignificant(double minimum) const { return amount >= minimum && amount > spread; }
  Increase& operator+=(const Increase& more);
};

class BaselinedCounter {
 public:
  // Adds one step. `rate` is the counter's rate gauge. A slow source holds its rate steady between
  // updates, whereas its deltas come in bursts that would look like noise.
  void Add(Step step, double delta, std::optional<double> rate);

  // These two exclude the baseline.
  double total() const { return total_; }
  double seconds() const { return seconds_; }

  // Estimates the amount that a once-a-second source has not yet reported, if the work continues.
  double unreported() const { return unreported_; }

  // The mean rate during the baseline, or 0 without one.
  double baseline_rate() const { return idle_samples_ > 0 ? idle_sum_ / idle_samples_ : 0; }

  // Returns nullopt without a baseline.
  std::optional<Increase> AboveBaseline() const;
  // Treats a missing baseline as zero, for a counter that does not exist until there is work.
  Increase AboveBaselineOrZero() const;

 private:
  double total_ = 0;
  double seconds_ = 0;
  double unreported_ = 0;
  double rated_total_ = 0;
  double rated_seconds_ = 0;
  int idle_samples_ = 0;
  double idle_sum_ = 0;
  double idle_squares_ = 0;
};

}  // namespace accelstat
