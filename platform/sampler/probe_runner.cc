#include "platform/sampler/probe_runner.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>

#include "platform/os/native.h"
#include "platform/sampler/backlog.h"

namespace accelstat {

using SteadyClock = std::chrono::steady_clock;

namespace {

// A late probe's previous readings are used in its place. To keep them recent, a probe that was
// late is read each interval for this long.
constexpr std::chrono::minutes kLateFor(5);

}  // namespace

std::vector<std::shared_ptr<const Readings>> TakeReadings(Probe& probe, bool may_poll) {
  std::vector<std::shared_ptr<const Readings>> taken;
  const auto add = [&](Readings readings) {
    taken.push_back(std::make_shared<const Readings>(std::move(readings)));
  };
  try {
    if (may_poll && probe.PollUnchanged()) return taken;
    if (std::optional<Readings> recalled = probe.TakeCachedReadings()) add(*std::move(recalled));
    add(probe.Read());
  } catch (const std::exception& error) {
    add({.failed = true,
         .sources = {{.name = "all sources",
                      .state = SourceState::kFailing,
                      .detail = error.what(),
                      .cure = "This is a bug in accelstat. Please report it."}}});
  }
  return taken;
}

struct ProbeRunner::Shared {
  bool in_flight() const { return asked || reading; }
  bool was_late() const { return SteadyClock::now() < late_until; }
  bool ReadsBetweenSamples() const { return interval && (was_late() || !backlog.CanWait()); }

  std::unique_ptr<Probe> probe;
  SteadyClock::duration reuse_read_within{};
  std::mutex mutex;
  std::condition_variable changed;
  bool stopping = false;
  bool asked = false;  // A sample is waiting for a read.
  bool reading = false;
  SteadyClock::time_point started;
  std::optional<SteadyClock::duration> interval;
  SteadyClock::time_point last_asked;
  SteadyClock::time_point late_until;
  Backlog backlog;
  absl::Duration duration;
};

ProbeRunner::ProbeRunner(NamedProbe probe, absl::Duration reuse_read_within)
    : name_(std::move(probe.name)), shared_(std::make_shared<Shared>()) {
  shared_->probe = std::move(probe.probe);
  shared_->reuse_read_within = absl::ToChronoNanoseconds(reuse_read_within);
  thread_ = std::thread(Run, shared_);
}

ProbeRunner::~ProbeRunner() {
  Wait(SteadyClock::now() + std::chrono::milliseconds(50));
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  const bool stuck = shared_->in_flight();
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
  const auto requested = [&] { return shared->asked || shared->stopping; };
  SteadyClock::time_point fresh_until;
  std::unique_lock lock(shared->mutex);
  while (true) {
    if (shared->ReadsBetweenSamples()) {
      // All probes wake in step with the last sample, so that they share their process scans.
      const auto steps = (SteadyClock::now() - shared->last_asked) / *shared->interval + 1;
      shared->changed.wait_until(lock, shared->last_asked + steps * *shared->interval, requested);
    } else {
      shared->changed.wait(lock, requested);
    }
    if (shared->stopping) return;
    const bool for_sample = shared->asked;
    const SteadyClock::time_point now = SteadyClock::now();
    if (!for_sample || now >= fresh_until) {
      const bool may_poll = !for_sample && !shared->was_late();
      shared->reading = true;
      shared->started = now;
      lock.unlock();
      auto taken = TakeReadings(*shared->probe, may_poll);
      lock.lock();
      shared->reading = false;
      for (auto& readings : taken) shared->backlog.Add(std::move(readings));
      if (!taken.empty()) shared->duration = absl::FromChrono(SteadyClock::now() - now);
      if (!taken.empty() && !for_sample) fresh_until = now + shared->reuse_read_within;
    }
    if (for_sample) shared->asked = false;
    lock.unlock();
    shared->changed.notify_all();
    lock.lock();
  }
}

bool ProbeRunner::Start(std::optional<absl::Duration> interval) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->last_asked = SteadyClock::now();
    if (interval) shared_->interval = absl::ToChronoNanoseconds(*interval);
    if (shared_->asked) return false;
    if (!shared_->reading) shared_->started = shared_->last_asked;
    shared_->asked = true;
  }
  shared_->changed.notify_all();
  return true;
}

void ProbeRunner::Wait(SteadyClock::time_point deadline) {
  std::unique_lock lock(shared_->mutex);
  shared_->changed.wait_until(lock, deadline, [&] { return !shared_->in_flight(); });
}

ProbeResult ProbeRunner::TakeResult(absl::Duration stuck_after) {
  const std::lock_guard lock(shared_->mutex);
  const SteadyClock::time_point now = SteadyClock::now();
  const absl::Duration waited = absl::FromChrono(now - shared_->started);
  Backlog& backlog = shared_->backlog;
  last_read_was_late_ = shared_->asked;
  if (shared_->asked) shared_->late_until = now + kLateFor;
  if (shared_->in_flight() && (waited >= stuck_after || !backlog.latest())) {
    backlog.KeepLatestAsEarlier();
    return {name_, nullptr, waited, backlog.TakeEarlier()};
  }
  return {name_, backlog.latest(), shared_->duration, backlog.TakeEarlier()};
}

bool ProbeRunner::WaitForLateRead(absl::Duration stuck_after) {
  if (!last_read_was_late_) return false;
  std::unique_lock lock(shared_->mutex);
  const auto deadline = shared_->started + absl::ToChronoNanoseconds(stuck_after);
  return shared_->changed.wait_until(lock, deadline, [&] { return !shared_->in_flight(); });
}

}  // namespace accelstat
