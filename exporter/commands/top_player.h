// Plays a recording for `top`, from any place and at any speed.
#pragma once

#include <optional>

#include "exporter/feed/indexed_recording.h"
#include "exporter/views/top/view.h"

namespace accelstat::top {

// Works in short slices on the caller's thread, so a recording of any length shows at once, and the
// keys work while the rest is indexed.
class Player {
 public:
  // `lines` must be at the start of a regular file.
  explicit Player(const LineReader& lines) : recording_(lines) {}

  // Moves by at least one snapshot. An infinite distance goes to the start or to the end.
  void Seek(absl::Duration distance);
  void Step(bool forwards);

  // Does a slice of work and updates `view`, whose graphs get up to `graph_columns` snapshots from
  // before the place of a seek. Returns how long the caller may wait before the next call.
  absl::Duration Update(View& view, size_t graph_columns);

 private:
  struct Destination {
    absl::Duration position;
    bool forwards = false;
  };

  void ResolveSeek();
  void ShowNext(View& view);
  Feed::Clock::time_point NextDue(const View& view) const;
  bool DoSomeWork(View& view, size_t graph_columns);

  IndexedRecording recording_;
  size_t next_ = 0;    // The snapshot that follows the one in the view.
  size_t target_ = 0;  // The snapshot that the view should show. Those before it fill the graphs.
  std::optional<Destination> seek_;  // A seek to a place that is not in the index yet.
  Feed::Clock::time_point shown_at_;
};

}  // namespace accelstat::top
