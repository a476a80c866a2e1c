#include "platform/os/lockstep.h"

#include <algorithm>
#include <chrono>

namespace accelstat {

void Lockstep::Join(const void* member) {
  const std::lock_guard lock(mutex_);
  members_[member] = {};
}

void Lockstep::Leave(const void* member) {
  const std::lock_guard lock(mutex_);
  members_.erase(member);
  changed_.notify_all();
}

void Lockstep::Rest(const void* member) {
  std::unique_lock lock(mutex_);
  Rounds& rounds = members_.at(member);
  rounds.finished = rounds.begun;
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::milliseconds(10), [&] { return round_ > rounds.begun; });
  rounds.begun = round_;
}

void Lockstep::Sync() {
  std::unique_lock lock(mutex_);
  const uint64_t round = ++round_;
  changed_.notify_all();
  // The limit matters only if a member hangs while it starts a real tool.
  changed_.wait_for(lock, std::chrono::seconds(10), [&] {
    return std::all_of(members_.begin(), members_.end(),
                       [&](const auto& member) { return member.second.finished >= round; });
  });
}

}  // namespace accelstat
