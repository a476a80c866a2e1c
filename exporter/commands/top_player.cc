#include "exporter/commands/top_player.h"

#include <algorithm>

#include "util/text.h"

namespace accelstat::top {

void Player::Seek(absl::Duration distance) {
  if (recording_.size() == 0) return;
  const bool forwards = distance > absl::ZeroDuration();
  if (forwards) recording_.CheckForGrowth();
  // A seek backwards cancels one that is still waiting for the index.
  const absl::Duration from = seek_ && forwards
                                  ? seek_->position
                                  : recording_.PositionOf(std::min(target_, recording_.size() - 1));
  seek_ = {from + distance, forwards};
  ResolveSeek();
}

void Player::Step(bool forwards) {
  seek_.reset();
  if (forwards && (target_ + 1 < recording_.size() || !recording_.complete())) ++target_;
  if (!forwards && target_ > 0) --target_;
}

// Chooses the nearest snapshot, because their times are never exact multiples of the interval.
void Player::ResolveSeek() {
  if (!seek_) return;
  const size_t size = recording_.size();
  const auto [position, forwards] = *seek_;
  if (position > recording_.PositionOf(size - 1) && !recording_.complete()) return;
  size_t index = recording_.CountBefore(position);
  if (index == size || (index > 0 && position - recording_.PositionOf(index - 1) <
                                         recording_.PositionOf(index) - position)) {
    --index;
  }
  index =
      forwards ? std::max(index, target_ + 1) : std::min(index, std::max<size_t>(target_, 1) - 1);
  target_ = std::min(index, size - 1);
  seek_.reset();
}

void Player::ShowNext(View& view) {
  if (const SnapshotPointer snapshot = recording_.Read(next_)) {
    view.snapshot = snapshot;
    view.history.Add(*snapshot);
  }
  view.playback->position = recording_.PositionOf(next_);
  view.received = ++next_;
}

Feed::Clock::time_point Player::NextDue(const View& view) const {
  const absl::Duration gap = recording_.PositionOf(next_) - recording_.PositionOf(next_ - 1);
  return shown_at_ +
         absl::ToChronoNanoseconds(std::min(gap, kLongestReplayGap) / view.playback->speed);
}

// Returns false if there is nothing to do for now.
bool Player::DoSomeWork(View& view, size_t graph_columns) {
  ResolveSeek();
  const size_t size = recording_.size();
  if (recording_.complete() && size > 0) target_ = std::min(target_, size - 1);
  // Parsing is most of a seek's time, so a machine with large snapshots gets shorter graphs.
  constexpr size_t kMaxGraphBytes = size_t{6} << 20U;
  const size_t lead_in = std::min(graph_columns, kMaxGraphBytes / recording_.max_snapshot_bytes());
  if (target_ + 1 < next_ || target_ > next_ + lead_in) {
    next_ = target_ - std::min(target_, lead_in);
    view.history = View().history;
  }
  const Feed::Clock::time_point now = Feed::Clock::now();
  if (next_ < size && next_ <= target_) {
    ShowNext(view);
    shown_at_ = now;
  } else if (next_ < size && !view.paused && !seek_ && NextDue(view) <= now) {
    // Keeps the pace between frames, but does not rush to make up for a pause or a slow machine.
    shown_at_ = NextDue(view) < now - std::chrono::milliseconds(200) ? now : NextDue(view);
    target_ = next_;
    ShowNext(view);
  } else if (recording_.complete()) {
    return false;
  } else {
    recording_.Extend();
  }
  return true;
}

absl::Duration Player::Update(View& view, size_t graph_columns) {
  const Feed::Clock::time_point deadline = Feed::Clock::now() + std::chrono::milliseconds(100);
  bool busy = true;
  while (busy && Feed::Clock::now() < deadline) busy = DoSomeWork(view, graph_columns);

  const size_t size = recording_.size();
  if (next_ >= size) recording_.CheckForGrowth();
  Playback& playback = *view.playback;
  if (size > 0) playback.length = recording_.PositionOf(size - 1);
  playback.length_known = recording_.complete();
  playback.seeking = seek_ || next_ < target_ || (next_ == target_ && target_ > 0);
  view.ended = recording_.complete() && next_ >= size;
  view.error = CleanText(recording_.failure().message());
  view.skipped = CleanText(recording_.Skipped());
  if (busy || !recording_.complete()) return absl::ZeroDuration();
  if (view.paused || view.ended) return absl::Seconds(1);
  // At a high speed, one frame shows several new snapshots.
  return std::clamp(absl::FromChrono(NextDue(view) - Feed::Clock::now()), absl::Milliseconds(50),
                    absl::Seconds(1));
}

}  // namespace accelstat::top
