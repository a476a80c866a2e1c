// The thread that makes slow responses, so that they never delay the server's event loop.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "exporter/http/message.h"

namespace accelstat {

// Runs one job at a time. Only one thread may use this object.
class ResponseWorker {
 public:
  // The worker's thread calls `on_done` after each job.
  explicit ResponseWorker(std::function<void()> on_done)
      : on_done_(std::move(on_done)), thread_([this] { Run(); }) {}
  ResponseWorker(const ResponseWorker&) = delete;
  ResponseWorker& operator=(const ResponseWorker&) = delete;

  ~ResponseWorker() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    wake_.notify_one();
    thread_.join();
  }

  // True from Start() until Take() has returned the job's response.
  bool busy() const { return busy_; }

  void Start(std::function<Response()> job) {
    busy_ = true;
    std::unique_lock lock(mutex_);
    job_ = std::move(job);
    lock.unlock();
    wake_.notify_one();
  }

  std::optional<Response> Take() {
    const std::lock_guard lock(mutex_);
    if (response_) busy_ = false;
    return std::exchange(response_, std::nullopt);
  }

 private:
  void Run() {
    while (const std::function<Response()> job = NextJob()) {
      Response response = job();
      std::unique_lock lock(mutex_);
      response_ = std::move(response);
      lock.unlock();
      on_done_();
    }
  }

  // Returns an empty function when it is time to stop.
  std::function<Response()> NextJob() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return job_ || stopping_; });
    return std::exchange(job_, nullptr);
  }

  const std::function<void()> on_done_;
  bool busy_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::function<Response()> job_;
  std::optional<Response> response_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace accelstat
