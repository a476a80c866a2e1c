// Reads a feed on a separate thread, so that the caller keeps running while the feed blocks.
#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "exporter/feed/feed.h"

namespace accelstat {

class Receiver {
 public:
  struct News {
    std::vector<SnapshotPointer> snapshots;  // Those that arrived since the last Collect().
    std::string error;                       // Why the last read failed. Clean text.
    std::string skipped;                     // See Feed::Skipped(). Clean text.
    bool ended = false;
    absl::Duration silent_for;  // Since the last snapshot, or else since the start.
    bool overdue = false;       // A live feed should have given a snapshot by now.
  };

  // `wake` is called, unless it is null, whenever Collect() has something new.
  Receiver(std::unique_ptr<Feed> feed, absl::Duration interval, void (*wake)());
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  // Does not wait for a feed that is blocked. Its thread then ends by itself.
  ~Receiver();

  News Collect();

  // Pauses or resumes the feed. `step` lets one snapshot through while paused.
  void SetPaused(bool paused, bool step);

  // Returns false if the feed is still blocked after `timeout`.
  bool Stop(absl::Duration timeout);

 private:
  struct Shared;

  static void Run(std::unique_ptr<Feed> feed, const std::shared_ptr<Shared>& shared,
                  void (*wake)());

  const absl::Duration interval_;
  const std::shared_ptr<Shared> shared_;
  std::thread thread_;
};

}  // namespace accelstat
