#include "platform/probes/nvidia/watchdog.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace accelstat::nvml {
namespace {

bool HasArrived(const std::future<Watchdog::Response>& result) {
  return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

struct Watchdog::Worker {
  void Serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return task.valid() || retired; });
      if (!task.valid()) return;
      std::packaged_task<Response()> next = std::exchange(task, {});
      lock.unlock();
      next();
      lock.lock();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::packaged_task<Response()> task;
  bool retired = false;
};

std::optional<Watchdog::Response> Watchdog::Run(Name name, std::function<Response()> call) {
  if (!worker_) {
    auto worker = std::make_shared<Worker>();
    std::thread([worker] { worker->Serve(); }).detach();
    worker_ = std::move(worker);
  }
  std::packaged_task<Response()> task(std::move(call));
  std::future<Response> result = task.get_future();
  {
    const std::lock_guard lock(worker_->mutex);
    worker_->task = std::move(task);
  }
  worker_->changed.notify_one();
  if (result.wait_for(timeout_) == std::future_status::ready) return result.get();
  RetireWorker();
  late_.push_back({std::move(name), std::move(result)});
  return std::nullopt;
}

std::optional<Watchdog::Response> Watchdog::TakeLateResponse(const Name& name) {
  for (auto late = late_.begin(); late != late_.end(); ++late) {
    if (late->name != name || !HasArrived(late->result)) continue;
    Response response = late->result.get();
    late_.erase(late);
    return response;
  }
  return std::nullopt;
}

std::vector<Watchdog::Name> Watchdog::Hanging() {
  std::erase_if(late_, [](const Late& late) { return HasArrived(late.result); });
  std::vector<Name> names;
  names.reserve(late_.size());
  for (const Late& late : late_) names.push_back(late.name);
  return names;
}

void Watchdog::RetireWorker() {
  if (const std::shared_ptr<Worker> worker = std::exchange(worker_, nullptr)) {
    const std::lock_guard lock(worker->mutex);
    worker->retired = true;
    worker->changed.notify_one();
  }
}

}  // namespace accelstat::nvml
