// Reads a feed on a separate thread, so that keys keep working while the feed blocks.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "exporter/feed/feed.h"
#include "exporter/views/top/view.h"

namespace accelstat::top {

class Receiver {
 public:
  // `wake` is called whenever Deliver() has something new.
  Receiver(std::unique_ptr<Feed> feed, absl::Duration interval, void (*wake)());
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver();

  // Moves the pending snapshots and the feed's state into `view`.
  void Deliver(View& view);

  // Pauses or resumes the feed. `step` lets one snapshot through while paused.
  void SetPaused(bool paused, bool step);

  // Returns false if the feed is still blocked after `timeout`. The destructor would then block.
  bool Stop(absl::Duration timeout);

 private:
  void Run();

  std::unique_ptr<Feed> feed_;
  const absl::Duration interval_;
  void (*const wake_)();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool paused_ = false;
  int steps_ = 0;
  bool stopping_ = false;
  bool ended_ = false;
  std::vector<SnapshotPointer> pending_;
  absl::Status status_;
  std::string skipped_;
  std::optional<Feed::Clock::time_point> last_received_;
  std::thread thread_;
};

}  // namespace accelstat::top
