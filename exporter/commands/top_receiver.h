// Takes snapshots from a feed on a thread of its own, so that keys work while it blocks.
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
  // `wake` is called whenever there is news.
  Receiver(std::unique_ptr<Feed> feed, absl::Duration interval, void (*wake)());
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver();

  // Moves the news into `view`.
  void Deliver(View& view);

  // `step` lets one snapshot through a pause.
  void SetPaused(bool paused, bool step);

  // Returns false if the feed is still blocked after `patience`. Destruction would then wait for
  // it.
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
  std::vector<SnapshotPointer> news_;
  absl::Status status_;
  std::string skipped_;
  std::optional<Feed::Clock::time_point> last_news_;
  std::thread thread_;
};

}  // namespace accelstat::top
