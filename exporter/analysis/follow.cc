#include "exporter/analysis/follow.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace accelstat {
namespace {

// A slow probe must not cost the others their samples.
constexpr absl::Duration kRunTimeout = absl::Milliseconds(200);

// What a source that reports once a second needs to tell of the command's last work.
constexpr std::chrono::milliseconds kSettling(1200);

// Probes share a walk over the processes for 50 ms, and the last one must be a new one.
constexpr std::chrono::milliseconds kLastSampleDelay(60);

}  // namespace

Follower::Follower(Sampler& sampler) : sampler_(sampler) {
  builder_.Add(*sampler_.SampleOnceStarted(), {.in_baseline = true});
  last_ = Clock::now();
}

void Follower::Sample(bool in_baseline) {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> step = now - std::exchange(last_, now);
  builder_.Add(*sampler_.Sample(kRunTimeout), {step.count(), in_baseline});
}

bool Follower::TakeBaseline(absl::Duration length, const StopSignals& signals) {
  if (builder_.seen().devices().empty()) return !signals.stopped();
  for (const Clock::time_point start = last_; absl::FromChrono(last_ - start) < length;) {
    if (!signals.SleepUntil(Due())) return false;
    Sample(/*in_baseline=*/true);
  }
  return !signals.stopped();
}

absl::StatusOr<UserCommand::Ending> Follower::FollowCommand(UserCommand& command) {
  command.Start();
  absl::StatusOr<std::optional<UserCommand::Ending>> ending;
  while ((ending = command.WaitUntil(Due())).ok() && !*ending) Sample(/*in_baseline=*/false);
  if (!ending.ok()) return ending.status();
  if ((*ending)->exec_error != 0) return **ending;

  const Clock::time_point settled = Clock::now() + kSettling;
  std::this_thread::sleep_for(kLastSampleDelay);
  Sample(/*in_baseline=*/false);
  while (builder_.AwaitsSlowSource() && last_ < settled) {
    std::this_thread::sleep_until(std::min(Due(), settled));
    Sample(/*in_baseline=*/false);
  }
  return **ending;
}

void Follower::FollowAttached(absl::Duration length, const StopSignals& signals) {
  const Clock::time_point start = last_;
  // A probe that is late withdraws the processes for a moment.
  for (int missing = 0; missing < 3 && absl::FromChrono(last_ - start) < length;) {
    const bool stopped = !signals.SleepUntil(Due());
    Sample(/*in_baseline=*/false);
    if (stopped) return;
    missing = builder_.seen().command().living > 0 ? 0 : missing + 1;
  }
}

}  // namespace accelstat
