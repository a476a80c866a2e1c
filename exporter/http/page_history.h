// What the live page needs of the past, so that it has charts and warnings as soon as it opens.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "exporter/views/fallback_watch.h"
#include "exporter/views/history.h"

namespace accelstat {

// Thread-safe.
class PageHistory {
 public:
  explicit PageHistory(absl::Duration interval)
      : step_(std::max(interval, absl::Seconds(1))),
        history_(kSpan / step_ + 2, /*mean_after=*/2 * step_) {}

  // Keeps at most one snapshot per step.
  void Add(const Snapshot& snapshot) {
    const int64_t slot = (snapshot.time - absl::UnixEpoch()) / step_;
    const std::lock_guard lock(mutex_);
    if (std::exchange(last_slot_, slot) == slot) return;
    history_.ForgetUpTo(snapshot.time - kSpan);
    history_.Add(snapshot);
    fallbacks_.Add(snapshot);
  }

  std::vector<ProcessWarning> Warnings() {
    const std::lock_guard lock(mutex_);
    return fallbacks_.warnings();
  }

  std::string ToJson(double after, absl::Duration longest_gap) {
    const std::lock_guard lock(mutex_);
    return history_.ToJson(after, step_, std::max(step_, longest_gap));
  }

 private:
  static constexpr absl::Duration kSpan = absl::Minutes(5);

  const absl::Duration step_;
  std::mutex mutex_;
  History history_;
  FallbackWatch fallbacks_;
  int64_t last_slot_ = 0;
};

}  // namespace accelstat
