#include "exporter/analysis/run_sampler.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace accelstat {
namespace {

// A slow probe must not delay the other probes' samples.
constexpr absl::Duration kRunTimeout = absl::Milliseconds(200);

// Probes share a process scan for 50 ms, and the last sample needs a fresh scan.
constexpr std::chrono::milliseconds kLastSampleDelay(60);

}  // namespace

RunSampler::RunSampler(Sampler& sampler) : sampler_(sampler) {
  builder_.Add(*sampler_.SampleOnceStarted(), {.in_baseline = true});
  last_ = Clock::now();
}

void RunSampler::Sample(bool in_baseline) {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> step = now - std::exchange(last_, now);
  builder_.Add(*sampler_.Sample(kRunTimeout), {step.count(), in_baseline});
}

bool RunSampler::TakeBaseline(absl::Duration length, const StopSignals& signals) {
  if (builder_.observation().devices().empty()) return !signals.stopped();
  for (const Clock::time_point start = last_; absl::FromChrono(last_ - start) < length;) {
    if (!signals.SleepUntil(Due())) return false;
    Sample(/*in_baseline=*/true);
  }
  return !signals.stopped();
}

absl::StatusOr<UserCommand::Ending> RunSampler::FollowCommand(UserCommand& command) {
  command.Start();
  absl::StatusOr<std::optional<UserCommand::Ending>> ending;
  while ((ending = command.WaitUntil(Due())).ok() && !*ending) Sample(/*in_baseline=*/false);
  if (!ending.ok()) return ending.status();
  if ((*ending)->exec_error != 0) return **ending;

  const Clock::time_point exited = Clock::now();
  std::this_thread::sleep_for(kLastSampleDelay);
  Sample(/*in_baseline=*/false);
  const double wait = builder_.SettleSeconds(absl::ToDoubleSeconds(sampler_.interval()));
  const Clock::time_point settled = exited + absl::ToChronoNanoseconds(absl::Seconds(wait));
  while (last_ < settled) {
    std::this_thread::sleep_until(std::min(Due(), settled));
    Sample(/*in_baseline=*/false);
  }
  return **ending;
}

void RunSampler::FollowAttached(absl::Duration length, const StopSignals& signals) {
  const Clock::time_point start = last_;
  // A late probe hides the processes for a moment, so wait for three samples without any.
  for (int missing = 0; missing < 3 && absl::FromChrono(last_ - start) < length;) {
    const bool stopped = !signals.SleepUntil(Due());
    Sample(/*in_baseline=*/false);
    if (stopped) return;
    missing = builder_.observation().command().running > 0 ? 0 : missing + 1;
  }
}

}  // namespace accelstat
