// Lets all probes share one listing of devices per sample.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "platform/os/os.h"

namespace accelstat {

// Thread-safe. All times are on the Os's clock, so a replay does not depend on thread timing.
template <typename Listing>
class SharedListing {
 public:
  SharedListing(std::shared_ptr<Os> os, Listing (*list)(Os&)) : os_(std::move(os)), list_(list) {}

  // Returns this sample's listing. While another probe hangs in a listing, returns the previous
  // one, or lists again if there is none.
  Listing Get() {
    std::unique_lock lock(mutex_);
    while (started_ && os_->Now() - *started_ < kStuckAfter) {
      finished_.wait_for(lock, absl::ToChronoNanoseconds(kSameSample));
    }
    if (latest_ && (started_ || os_->Now() - latest_time_ < kSameSample)) return *latest_;
    started_ = os_->Now();
    lock.unlock();
    const absl::Cleanup wake_others = [&] {
      if (!lock.owns_lock()) lock.lock();
      started_.reset();
      finished_.notify_all();
    };
    Listing listing = list_(*os_);
    lock.lock();
    latest_ = listing;
    latest_time_ = os_->Now();
    return listing;
  }

 private:
  static constexpr absl::Duration kSameSample = absl::Milliseconds(50);
  static constexpr absl::Duration kStuckAfter = absl::Milliseconds(500);

  const std::shared_ptr<Os> os_;
  Listing (*const list_)(Os&);
  std::mutex mutex_;
  std::condition_variable finished_;
  std::optional<Instant> started_;  // Set while a listing is in progress.
  std::optional<Listing> latest_;
  Instant latest_time_;
};

}  // namespace accelstat
