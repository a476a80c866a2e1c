// The readings of one probe that the assembler has yet to see.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "metrics/continuity.h"
#include "metrics/readings.h"

namespace accelstat {

// Keeps only those on either side of a change, such as the first and the last that have a client.
class Backlog {
 public:
  void Add(std::shared_ptr<const Readings> readings) {
    const bool changed = !latest_ || !Continues(*latest_, *readings);
    if (unseen_ && (changed || latest_changed_)) earlier_[turn_] = std::move(latest_);
    latest_ = std::move(readings);
    static std::atomic<uint64_t> turns = 0;
    turn_ = ++turns;
    latest_changed_ = changed;
    unseen_ = true;
  }

  // Null until there is one.
  const std::shared_ptr<const Readings>& latest() const { return latest_; }

  // For a probe that has since got stuck: its latest readings must still be counted.
  void KeepLatestAsEarlier() {
    if (unseen_) earlier_[turn_] = latest_;
  }

  // Whether its probe need not be read before the next sample.
  bool CanWait() const {
    return !latest_ || latest_->can_wait || (!latest_->present && !latest_->failed);
  }

  // Those before the latest, by their turn. All then count as seen.
  std::map<uint64_t, std::shared_ptr<const Readings>> TakeEarlier() {
    unseen_ = false;
    return std::exchange(earlier_, {});
  }

 private:
  std::map<uint64_t, std::shared_ptr<const Readings>> earlier_;
  std::shared_ptr<const Readings> latest_;
  uint64_t turn_ = 0;
  bool latest_changed_ = false;
  bool unseen_ = false;
};

}  // namespace accelstat
