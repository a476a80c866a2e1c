// The readings of one probe that the assembler has yet to see.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "metrics/continuity.h"
#include "metrics/readings.h"

namespace accelstat {

// Keeps only those on either side of a change, such as the first and the last that have a client.
class Backlog {
 public:
  void Add(std::shared_ptr<const Readings> readings) {
    const bool changed = !latest_ || !Continues(*latest_, *readings);
    if (unseen_ && (changed || latest_changed_)) earlier_.push_back(std::move(latest_));
    latest_ = std::move(readings);
    latest_changed_ = changed;
    unseen_ = true;
  }

  // Null until there is one.
  const std::shared_ptr<const Readings>& latest() const { return latest_; }
  bool unseen() const { return unseen_; }

  // Whether its probe need not be read before the next sample.
  bool CanWait() const { return !latest_ || !latest_->present || latest_->can_wait; }

  // Those before the latest, oldest first. All then count as seen.
  std::vector<std::shared_ptr<const Readings>> TakeEarlier() {
    unseen_ = false;
    return std::exchange(earlier_, {});
  }

 private:
  std::vector<std::shared_ptr<const Readings>> earlier_;
  std::shared_ptr<const Readings> latest_;
  bool latest_changed_ = false;
  bool unseen_ = false;
};

}  // namespace accelstat
