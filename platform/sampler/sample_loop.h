// Takes samples in the background: when a scrape or a viewer asks, and otherwise periodically.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "metrics/snapshot.h"
#include "platform/sampler/sampler.h"

namespace accelstat {

// Thread-safe.
class SampleLoop {
 public:
  // `observe` gets each snapshot before it is published, on the loop's thread.
  using Observer = std::function<void(const Snapshot&)>;
  explicit SampleLoop(std::unique_ptr<Sampler> sampler, Observer observe = nullptr);
  SampleLoop(const SampleLoop&) = delete;
  SampleLoop& operator=(const SampleLoop&) = delete;
  ~SampleLoop();

  // Null until the first snapshot exists.
  std::shared_ptr<const Snapshot> Latest();

  // If the latest snapshot is older than `max_age`, requests a new one and waits for it.
  // Callers at the same time share it. This keeps Prometheus's rate() true with no timestamps in
  // the output, which would keep withdrawn series alive and depend on the machine's clock.
  std::shared_ptr<const Snapshot> Fresh(
      std::chrono::milliseconds max_age = std::chrono::milliseconds(100),
      std::chrono::milliseconds max_wait = std::chrono::milliseconds(250));

  // The longest time between two samples.
  absl::Duration longest_gap() const { return longest_gap_; }

  // Lets the loop end while the caller shuts down other things.
  void RequestStop();

 private:
  void Run();

  std::unique_ptr<Sampler> sampler_;
  const absl::Duration longest_gap_;
  Observer observe_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable published_;
  std::shared_ptr<const Snapshot> latest_;
  std::chrono::steady_clock::time_point latest_time_;
  bool wanted_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace accelstat
