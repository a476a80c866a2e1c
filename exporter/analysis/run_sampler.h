// Samples before, during and after a command.
#pragma once

#include <chrono>

#include "absl/status/statusor.h"
#include "exporter/analysis/report_builder.h"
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

  // Starts the command and samples until it exits.
  absl::StatusOr<UserCommand::Ending> FollowCommand(UserCommand& command);

  // Samples until a signal arrives, `length` passes, or the last attached process exits.
  void FollowAttached(absl::Duration length, const StopSignals& signals);

  const ReportBuilder& builder() const { return builder_; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point Due() const { return last_ + absl::ToChronoNanoseconds(sampler_.interval()); }
  void Sample(bool in_baseline);

  Sampler& sampler_;
  ReportBuilder builder_{/*has_command=*/true};
  Clock::time_point last_;
};

}  // namespace accelstat
