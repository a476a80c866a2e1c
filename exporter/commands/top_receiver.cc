#include "exporter/commands/top_receiver.h"

#include <utility>

#include "util/text.h"

namespace accelstat::top {

Receiver::Receiver(std::unique_ptr<Feed> feed, absl::Duration interval, void (*wake)())
    : feed_(std::move(feed)), interval_(interval), wake_(wake), thread_([this] { Run(); }) {}

Receiver::~Receiver() {
  Stop(absl::ZeroDuration());
  thread_.join();
}

void Receiver::Run() {
  // While the terminal is blocked, as by Ctrl-S, only the newest snapshots are kept.
  constexpr size_t kMaxPending = 16;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_until(lock, feed_->Due(), [&] { return stopping_ || paused_; });
    changed_.wait(lock, [&] { return stopping_ || !paused_ || steps_ > 0; });
    if (stopping_) break;
    if (steps_ > 0) --steps_;
    lock.unlock();
    const absl::StatusOr<SnapshotPointer> snapshot = feed_->Take();
    lock.lock();
    skipped_ = feed_->Skipped();
    if (absl::IsOutOfRange(snapshot.status())) break;
    status_ = snapshot.status();
    if (snapshot.ok() && *snapshot) {
      if (pending_.size() >= kMaxPending) pending_.erase(pending_.begin());
      pending_.push_back(*snapshot);
      last_received_ = Feed::Clock::now();
    }
    wake_();
  }
  lock.unlock();
  feed_.reset();
  lock.lock();
  ended_ = true;
  changed_.notify_all();
  wake_();
}

void Receiver::Deliver(View& view) {
  const std::lock_guard lock(mutex_);
  for (const SnapshotPointer& snapshot : std::exchange(pending_, {})) {
    view.snapshot = snapshot;
    view.history.Add(*snapshot);
    ++view.received;
  }
  view.error = CleanText(status_.message());
  view.skipped = CleanText(skipped_);
  view.ended = ended_;
  view.stale_for.reset();
  if (view.recorded || !last_received_) return;
  const absl::Duration age = absl::FromChrono(Feed::Clock::now() - *last_received_);
  if (!status_.ok() || age > 2 * interval_ + absl::Seconds(3)) view.stale_for = age;
}

void Receiver::SetPaused(bool paused, bool step) {
  const std::lock_guard lock(mutex_);
  paused_ = paused;
  steps_ = paused ? steps_ + (step ? 1 : 0) : 0;
  changed_.notify_all();
}

bool Receiver::Stop(absl::Duration timeout) {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, absl::ToChronoNanoseconds(timeout), [&] { return ended_; });
}

}  // namespace accelstat::top
