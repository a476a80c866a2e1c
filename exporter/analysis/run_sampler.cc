#include "exporter/analysis/run_sampler.h"

#include <chrono>
#include <memory>
#include <optional>
#include <thread>

namespace accelstat {
namespace {

// A slow probe must not delay the other probes' samples.
constexpr absl::Duration kRunTimeout = absl::Milliseconds(200);

RunSchedule StartSchedule(Sampler& sampler) {
  const std::shared_ptr<const Snapshot> first = sampler.SampleOnceStarted();
  return {sampler.interval(), *first, std::chrono::steady_clock::now()};
}

}  // namespace

RunSampler::RunSampler(Sampler& sampler) : sampler_(sampler), schedule_(StartSchedule(sampler)) {}

void RunSampler::TakeMarks(PhaseFile* phases) {
  if (phases == nullptr) return;
  for (const PhaseMark& mark : phases->Take()) schedule_.Mark(mark);
}

void RunSampler::Sample(bool in_baseline, PhaseFile* phases) {
  const RunSchedule::Time now = std::chrono::steady_clock::now();
  const std::shared_ptr<const Snapshot> snapshot = sampler_.Sample(kRunTimeout);
  TakeMarks(phases);
  schedule_.Add(*snapshot, now, in_baseline);
}

// A late probe's work shows in the next sample, so a run must not end on a sample with a late
// probe.
void RunSampler::SampleLateProbes() {
  if (!sampler_.WaitForLateProbes()) return;
  const RunSchedule::Time now = std::chrono::steady_clock::now();
  schedule_.Add(*sampler_.Sample(), now, /*in_baseline=*/false);
}

bool RunSampler::TakeBaseline(absl::Duration length, const StopSignals& signals) {
  while (const std::optional<RunSchedule::Time> due = schedule_.DueInBaseline(length)) {
    if (!signals.SleepUntil(*due)) return false;
    Sample(/*in_baseline=*/true);
  }
  return !signals.stopped();
}

absl::StatusOr<UserCommand::Ending> RunSampler::FollowCommand(UserCommand& command,
                                                              PhaseFile* phases) {
  schedule_.StartCommand(std::chrono::steady_clock::now());
  command.Start();
  absl::StatusOr<std::optional<UserCommand::Ending>> ending;
  while ((ending = command.WaitUntil(schedule_.Due())).ok() && !*ending) {
    Sample(/*in_baseline=*/false, phases);
  }
  TakeMarks(phases);
  if (!ending.ok()) return ending.status();
  if ((*ending)->exec_error != 0) return **ending;

  const RunSchedule::Time exited = std::chrono::steady_clock::now();
  while (const std::optional<RunSchedule::Time> due = schedule_.DueAfterExit(exited)) {
    std::this_thread::sleep_until(*due);
    Sample(/*in_baseline=*/false);
  }
  SampleLateProbes();
  return **ending;
}

void RunSampler::FollowAttached(absl::Duration length, const StopSignals& signals) {
  const RunSchedule::Time start = schedule_.last();
  // A late probe hides the processes for a moment, so wait for three samples without any.
  for (int missing = 0; missing < 3 && absl::FromChrono(schedule_.last() - start) < length;) {
    const bool stopped = !signals.SleepUntil(schedule_.Due());
    Sample(/*in_baseline=*/false);
    if (stopped) break;
    missing = builder().observation().command().running > 0 ? 0 : missing + 1;
  }
  SampleLateProbes();
}

}  // namespace accelstat
