#include "platform/sampler/sample_loop.h"

#include <utility>

namespace accelstat {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Shorter than a scrape's wait, so that the scrape gets new values even if one probe is slow.
constexpr absl::Duration kTimeout = absl::Milliseconds(200);

// The first read must find all processes, and there are no earlier readings to use in its place.
constexpr absl::Duration kFirstTimeout = absl::Seconds(1);

}  // namespace

SampleLoop::SampleLoop(std::unique_ptr<Sampler> sampler, Observer observe)
    : sampler_(std::move(sampler)),
      longest_gap_(sampler_->AllowGaps()),
      observe_(std::move(observe)),
      thread_([this] { Run(); }) {}

SampleLoop::~SampleLoop() {
  RequestStop();
  thread_.join();
}

void SampleLoop::RequestStop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_one();
  published_.notify_all();
}

void SampleLoop::Run() {
  for (absl::Duration timeout = kFirstTimeout;; timeout = kTimeout) {
    const auto next = SteadyClock::now() + absl::ToChronoNanoseconds(longest_gap_);
    std::shared_ptr<const Snapshot> snapshot = sampler_->Sample(timeout);
    if (observe_) observe_(*snapshot);
    std::unique_lock lock(mutex_);
    latest_ = std::move(snapshot);
    latest_time_ = SteadyClock::now();
    wanted_ = false;
    published_.notify_all();
    if (wake_.wait_until(lock, next, [&] { return wanted_ || stopping_; }) && stopping_) break;
  }
  sampler_.reset();  // The caller may have to exit without running our destructor.
}

std::shared_ptr<const Snapshot> SampleLoop::Latest() {
  const std::lock_guard lock(mutex_);
  return latest_;
}

std::shared_ptr<const Snapshot> SampleLoop::Fresh(std::chrono::milliseconds max_age,
                                                  std::chrono::milliseconds max_wait) {
  std::unique_lock lock(mutex_);
  if (latest_ && SteadyClock::now() - latest_time_ <= max_age) return latest_;
  const std::shared_ptr<const Snapshot> stale = latest_;
  wanted_ = true;
  wake_.notify_one();
  published_.wait_for(lock, max_wait, [&] { return latest_ != stale || stopping_; });
  return latest_;
}

}  // namespace accelstat
