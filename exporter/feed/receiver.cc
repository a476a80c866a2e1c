#include "exporter/feed/receiver.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "util/text.h"

namespace accelstat {

struct Receiver::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  bool paused = false;
  int steps = 0;
  bool stopping = false;
  News news;
  Feed::Clock::time_point last_received = Feed::Clock::now();
};

Receiver::Receiver(std::unique_ptr<Feed> feed, absl::Duration interval, void (*wake)())
    : interval_(interval),
      shared_(std::make_shared<Shared>()),
      thread_(Run, std::move(feed), shared_, wake) {}

Receiver::~Receiver() { Stop(absl::ZeroDuration()) ? thread_.join() : thread_.detach(); }

void Receiver::Run(std::unique_ptr<Feed> feed, const std::shared_ptr<Shared>& shared,
                   void (*wake)()) {
  // While the terminal is blocked, as by Ctrl-S, only the newest snapshots are kept.
  constexpr size_t kMaxPending = 16;
  Shared& state = *shared;
  std::unique_lock lock(state.mutex);
  while (true) {
    state.changed.wait_until(lock, feed->Due(), [&] { return state.stopping || state.paused; });
    state.changed.wait(lock, [&] { return state.stopping || !state.paused || state.steps > 0; });
    if (state.stopping) break;
    if (state.steps > 0) --state.steps;
    lock.unlock();
    const absl::StatusOr<SnapshotPointer> snapshot = feed->Take();
    lock.lock();
    state.news.skipped = CleanText(feed->Skipped());
    if (absl::IsOutOfRange(snapshot.status())) break;
    state.news.error = CleanText(snapshot.status().message());
    if (snapshot.ok() && *snapshot) {
      std::vector<SnapshotPointer>& pending = state.news.snapshots;
      if (pending.size() >= kMaxPending) pending.erase(pending.begin());
      pending.push_back(*snapshot);
      state.last_received = Feed::Clock::now();
    }
    if (wake != nullptr) wake();
  }
  lock.unlock();
  feed.reset();
  lock.lock();
  state.news.ended = true;
  state.changed.notify_all();
  if (wake != nullptr) wake();
}

Receiver::News Receiver::Collect() {
  const std::lock_guard lock(shared_->mutex);
  News news = shared_->news;
  shared_->news.snapshots.clear();
  news.silent_for = absl::FromChrono(Feed::Clock::now() - shared_->last_received);
  news.overdue = news.silent_for > 2 * interval_ + absl::Seconds(3);
  return news;
}

void Receiver::SetPaused(bool paused, bool step) {
  const std::lock_guard lock(shared_->mutex);
  shared_->paused = paused;
  shared_->steps = paused ? shared_->steps + (step ? 1 : 0) : 0;
  shared_->changed.notify_all();
}

bool Receiver::Stop(absl::Duration timeout) {
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->changed.notify_all();
  return shared_->changed.wait_for(lock, absl::ToChronoNanoseconds(timeout),
                                   [&] { return shared_->news.ended; });
}

}  // namespace accelstat
