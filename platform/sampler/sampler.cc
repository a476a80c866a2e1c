#include "platform/sampler/sampler.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace accelstat {

bool IsStarting(const Snapshot& snapshot) {
  return std::any_of(snapshot.probes.begin(), snapshot.probes.end(),
                     [](const ProbeState& probe) { return probe.starting; });
}

Sampler::Sampler(std::shared_ptr<Os> os, std::vector<NamedProbe> probes, SamplerOptions options)
    : os_(std::move(os)), options_(std::move(options)), assembler_(options_.assembler, os_->Now()) {
  for (NamedProbe& probe : probes) {
    runners_.push_back(std::make_unique<ProbeRunner>(std::move(probe), options_.reuse_read_within));
  }
}

std::shared_ptr<const Snapshot> Sampler::Sample(absl::Duration timeout) {
  os_->BeginSample();
  // A replay must give the same figures on a slow machine.
  if (samples_left()) timeout = absl::Minutes(1);
  // Don't wait again for a probe that missed the previous deadline.
  std::vector<ProbeRunner*> started;
  for (const auto& runner : runners_) {
    if (runner->Start(between_samples_)) started.push_back(runner.get());
  }
  const auto deadline = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(timeout);
  for (ProbeRunner* runner : started) runner->Wait(deadline);

  std::vector<ProbeResult> results;
  results.reserve(runners_.size());
  for (const auto& runner : runners_) results.push_back(runner->TakeResult(options_.stuck_after));
  return std::make_shared<const Snapshot>(
      assembler_.Assemble(results, os_->Now(), os_->WallTime()));
}

bool Sampler::WaitForLateProbes() {
  bool answered = false;
  for (const auto& runner : runners_) {
    if (runner->WaitForLateRead(options_.stuck_after)) answered = true;
  }
  return answered;
}

absl::Duration Sampler::AllowGaps() {
  // The gap bounds the probes' backlogs, and is far shorter than the time in which any count wraps.
  constexpr int kMaxIntervals = 20;
  constexpr absl::Duration kLongestGap = absl::Seconds(20);
  const absl::Duration gap = std::min(kMaxIntervals * interval(), kLongestGap);
  if (samples_left() || gap < 2 * interval()) return interval();
  between_samples_ = interval();
  return gap;
}

std::shared_ptr<const Snapshot> Sampler::SampleOnceStarted() {
  while (true) {
    std::shared_ptr<const Snapshot> snapshot = Sample();
    if (!IsStarting(*snapshot) || samples_left() == 0U) return snapshot;
    if (!samples_left()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace accelstat
