// Samples before, during and after a command.
#pragma once

#include "absl/status/statusor.h"
#include "exporter/analysis/report_builder.h"
#include "exporter/analysis/run_schedule.h"
#include "platform/os/stop_signals.h"
#include "platform/os/user_command.h"
#include "platform/sampler/sampler.h"

namespace accelstat {

class RunSampler {
 public:
  // Takes the first sample, after waiting for vendor tools to start.
  explicit RunSampler(Sampler& sampler);

  // Samples for `length`, unless there are no devices. Returns false as soon as a signal arrives.
  bool TakeBaseline(absl::Duration length, const StopSignals& signals);

  // Starts the command and samples until it exits. `phases` may be null.
  absl::StatusOr<UserCommand::Ending> FollowCommand(UserCommand& command, PhaseFile* phases);

  // Samples until a signal arrives, `length` passes, or the last attached process exits.
  void FollowAttached(absl::Duration length, const StopSignals& signals);

  const ReportBuilder& builder() const { return schedule_.builder(); }

 private:
  void Sample(bool in_baseline, PhaseFile* phases = nullptr);
  void SampleLateProbes();
  void TakeMarks(PhaseFile* phases);

  Sampler& sampler_;
  RunSchedule schedule_;
};

}  // namespace accelstat
