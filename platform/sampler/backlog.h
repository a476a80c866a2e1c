// Queues the readings of one probe that the assembler has not seen yet.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "metrics/continuity.h"
#include "metrics/readings.h"

namespace accelstat {

// Keeps only the readings on either side of a change, such as the first and last that have a
// client.
class Backlog {
 public:
  void Add(std::shared_ptr<const Readings> readings) {
    const bool changed = !latest_ || !Continues(*latest_, *readings);
    if (unseen_ && (changed || latest_changed_)) earlier_[sequence_] = std::move(latest_);
    latest_ = std::move(readings);
    static std::atomic<uint64_t> last_sequence = 0;
    sequence_ = ++last_sequence;
    latest_changed_ = changed;
    unseen_ = true;
  }

  // Null until the first Add().
  const std::shared_ptr<const Readings>& latest() const { return latest_; }

  // Queues the latest readings of a probe that is now stuck, so that they are still counted.
  void KeepLatestAsEarlier() {
    if (unseen_) earlier_[sequence_] = latest_;
  }

  // Returns true if the probe need not be read before the next sample.
  bool CanWait() const {
    return !latest_ || latest_->can_wait || (!latest_->present && !latest_->failed);
  }

  // Removes and returns the older queued readings, by sequence number.
  std::map<uint64_t, std::shared_ptr<const Readings>> TakeEarlier() {
    unseen_ = false;
    return std::exchange(earlier_, {});
  }

 private:
  std::map<uint64_t, std::shared_ptr<const Readings>> earlier_;
  std::shared_ptr<const Readings> latest_;
  uint64_t sequence_ = 0;
  bool latest_changed_ = false;
  bool unseen_ = false;
};

}  // namespace accelstat
