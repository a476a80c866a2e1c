// Says when each sample of a run is due, and adds the samples to the report. It reads no clock, so
// that tests can follow the same schedule in simulated time.
#pragma once

#include <chrono>
#include <optional>

#include "absl/time/time.h"
#include "exporter/analysis/phase_file.h"
#include "exporter/analysis/report_builder.h"

namespace accelstat {

class RunSchedule {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // `first` is the sample that began the run, and was complete at `now`.
  RunSchedule(absl::Duration interval, const Snapshot& first, Time now);

  // Each returns when the next sample is due, or nullopt if that part of the run needs no more.
  std::optional<Time> DueInBaseline(absl::Duration length) const;
  Time Due() const { return last_ + absl::ToChronoNanoseconds(interval_); }
  std::optional<Time> DueAfterExit(Time exited);

  // Adds a sample that was asked for at `time`.
  void Add(const Snapshot& snapshot, Time time, bool in_baseline);

  // Says that the command starts, which begins its first phase.
  void StartCommand(Time time);

  // Adds a mark. It must come before the first sample that was complete after it.
  void Mark(const PhaseMark& mark);

  Time last() const { return last_; }
  const ReportBuilder& builder() const { return builder_; }

 private:
  absl::Duration interval_;
  ReportBuilder builder_{/*has_command=*/true};
  Time first_;
  Time last_;
  Time baseline_end_;
  std::optional<Time> settled_;
};

}  // namespace accelstat
