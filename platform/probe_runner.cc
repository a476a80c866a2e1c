#include "platform/probe_runner.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "platform/os/native.h"

namespace accelstat {

using SteadyClock = std::chrono::steady_clock;

struct ProbeRunner::Shared {
  std::unique_ptr<Probe> probe;
  std::mutex mutex;
  std::condition_variable changed;
  bool stopping = false;
  bool in_flight = false;
  SteadyClock::time_point started;
  std::shared_ptr<const Readings> readings;
  absl::Duration duration;
};

namespace {

Readings ReadSafely(Probe& probe) {
  try {
    return probe.Read();
  } catch (const std::exception& error) {
    return {.failed = true,
            .sources = {{.name = "all sources",
                         .state = SourceState::kFailing,
                         .detail = error.what(),
                         .cure = "This is a bug in accelstat. Please report it."}}};
  }
}

}  // namespace

ProbeRunner::ProbeRunner(NamedProbe probe)
    : name_(std::move(probe.name)), shared_(std::make_shared<Shared>()) {
  shared_->probe = std::move(probe.probe);
  thread_ = std::thread(Run, shared_);
}

ProbeRunner::~ProbeRunner() {
  Wait(SteadyClock::now() + std::chrono::milliseconds(50));
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  const bool stuck = shared_->in_flight;
  lock.unlock();
  shared_->changed.notify_all();
  if (stuck) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void ProbeRunner::Run(const std::shared_ptr<Shared>& shared) {
  native::UseCapabilities();
  while (true) {
    {
      std::unique_lock lock(shared->mutex);
      shared->changed.wait(lock, [&] { return shared->in_flight || shared->stopping; });
      if (shared->stopping) return;
    }
    auto readings = std::make_shared<const Readings>(ReadSafely(*shared->probe));
    {
      const std::lock_guard lock(shared->mutex);
      shared->readings = std::move(readings);
      shared->duration = absl::FromChrono(SteadyClock::now() - shared->started);
      shared->in_flight = false;
    }
    shared->changed.notify_all();
  }
}

bool ProbeRunner::Start() {
  {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->in_flight) return false;
    shared_->in_flight = true;
    shared_->started = SteadyClock::now();
  }
  shared_->changed.notify_all();
  return true;
}

void ProbeRunner::Wait(SteadyClock::time_point deadline) {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_until(lock, deadline, [&] { return !shared_->in_flight; });
}

ProbeReport ProbeRunner::Report(absl::Duration stuck_after) {
  const std::lock_guard lock(shared_->mutex);
  const absl::Duration waited = absl::FromChrono(SteadyClock::now() - shared_->started);
  if (shared_->in_flight && (waited >= stuck_after || !shared_->readings)) {
    return {name_, nullptr, waited};
  }
  return {name_, shared_->readings, shared_->duration};
}

}  // namespace accelstat
