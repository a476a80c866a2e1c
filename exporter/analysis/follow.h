// Samples before, during and after a command.
#pragma once

#include <chrono>
#include <optional>

#include "absl/status/statusor.h"
#include "exporter/analysis/report_builder.h"
#include "platform/os/stop_signals.h"
#include "platform/os/user_command.h"
#include "platform/sampler/sampler.h"

namespace accelstat {

class Follower {
 public:
  // Takes the first sample, for which it waits until vendor tools have started.
  explicit Follower(Sampler& sampler);

  // Takes none where there is no device. Returns false as soon as a signal has come.
  bool TakeBaseline(absl::Duration length, const StopSignals& signals);

  // Starts the command, and returns when it has ended.
  absl::StatusOr<UserCommand::Ending> FollowCommand(UserCommand& command);

  // Until a signal, the end of `length`, or the exit of the last process.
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
