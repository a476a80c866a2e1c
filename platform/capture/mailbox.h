// Hands a tool's output to its supervisor between two samples, so that a replay sees it at the same
// point as the capture did.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "platform/os/os.h"

namespace accelstat::capture {

// Thread-safe.
class Mailbox {
 public:
  // Returns once the supervisor has dealt with it.
  void Deliver(Child::Output output) {
    if (output.out.empty() && output.errors.empty() && !output.ending) return;
    std::unique_lock lock(mutex_);
    if (closed_) return;
    letter_ = std::move(output);
    busy_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, std::chrono::seconds(5), [&] { return !busy_ || closed_; });
    // It notes how a run ended just after letting go of it.
    if (closed_) std::this_thread::sleep_for(kSettling);
  }

  // Coming back for more shows that the last has been dealt with.
  Child::Output Collect(absl::Duration patience) {
    std::unique_lock lock(mutex_);
    if (!letter_ && std::exchange(busy_, false)) changed_.notify_all();
    changed_.wait_for(lock, absl::ToChronoNanoseconds(patience),
                      [&] { return letter_.has_value(); });
    return std::exchange(letter_, std::nullopt).value_or(Child::Output());
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  static constexpr std::chrono::milliseconds kSettling{50};

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Child::Output> letter_;
  bool busy_ = false;
  bool closed_ = false;
};

}  // namespace accelstat::capture
