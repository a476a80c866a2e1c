// One counter of a device or a process, through the baseline and the run.
#pragma once

#include <optional>

namespace accelstat {

// The time from one snapshot to the next.
struct Step {
  double seconds = 0;
  bool in_baseline = false;
};

// What a counter gained above its baseline, and how much of that may be noise.
struct Rise {
  double amount = 0;
  double spread = 0;

  bool IsClear(double least) const { return amount >= least && amount > spread; }
  Rise& operator+=(const Rise& more);
};

class BaselinedCounter {
 public:
  // `rate` is the counter's own gauge. A slow source holds that between its updates, whereas its
  // gains come in lumps that would pass for noise.
  void Add(Step step, double gain, std::optional<double> rate);

  // These two are of the run.
  double total() const { return total_; }
  double seconds() const { return seconds_; }

  // What a source that is read once a second has likely not yet told, if the work goes on.
  double unreported() const { return unreported_; }

  // Unknown without a baseline.
  std::optional<Rise> AboveBaseline() const;
  // The same for what did not exist, or was not counted, while it did nothing.
  Rise AboveBaselineOrZero() const;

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
