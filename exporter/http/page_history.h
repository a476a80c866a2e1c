// The last five minutes, which the live page has as soon as it opens.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "exporter/report/history.h"

namespace accelstat {

// Thread-safe.
class PageHistory {
 public:
  explicit PageHistory(absl::Duration interval)
      : step_(std::max(interval, absl::Seconds(1))), history_(absl::Seconds(300) / step_ + 2) {}

  // Scrapes make samples more frequent. One in each step is kept.
  void Add(const Snapshot& snapshot) {
    const int64_t slot = (snapshot.time - absl::UnixEpoch()) / step_;
    const std::lock_guard lock(mutex_);
    if (std::exchange(last_slot_, slot) != slot) history_.Add(snapshot);
  }

  std::string ToJson(double after) {
    const std::lock_guard lock(mutex_);
    return history_.ToJson(after, step_);
  }

 private:
  const absl::Duration step_;
  std::mutex mutex_;
  History history_;
  int64_t last_slot_ = 0;
};

}  // namespace accelstat
