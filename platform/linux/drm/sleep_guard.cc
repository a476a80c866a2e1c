#include "platform/linux/drm/sleep_guard.h"

#include <utility>

#include "platform/linux/drm/drivers.h"
#include "platform/linux/runtime_pm.h"

namespace accelstat {
namespace {

// The kernel lets the timer fire 25 % late: see rpm_suspend() in drivers/base/power/runtime.c.
constexpr double kTimerSlack = 1.25;

// Time for the reads of a round to end, and for the suspend itself.
constexpr absl::Duration kSuspendMargin = absl::Seconds(2);

absl::Duration AutosuspendDelay(Os& os, const DrmDevice& device) {
  const RuntimePm power(os, device.folder + "/device");
  return power.AutosuspendDelay().value_or(FindDriver(device.driver).autosuspend_delay);
}

}  // namespace

// The grace period lets an idle device's ratios fall to 0 before its readings are paused.
SleepGuard::SleepGuard(std::shared_ptr<Os> os, absl::Duration interval)
    : os_(std::move(os)), grace_(2 * interval + absl::Milliseconds(500)) {}

SleepGuard::State& SleepGuard::StateOf(const std::string& bus_id, Instant now) {
  return states_.try_emplace(bus_id, State{.last_activity = now}).first->second;
}

void SleepGuard::RecordActivity(const std::string& bus_id) {
  const Instant now = os_->Now();
  const std::lock_guard lock(mutex_);
  State& state = StateOf(bus_id, now);
  state.last_activity = now;
  state.readers_this_round.clear();  // A probe that reads rarely must still see this work.
}

absl::Duration SleepGuard::MaxReadInterval(const DrmDevice& device) {
  const Instant now = os_->Now();
  std::unique_lock lock(mutex_);
  const auto state = states_.find(device.bus_id);
  if (state == states_.end() || !state->second.has_runtime_pm) return absl::InfiniteDuration();
  // A device that suspends often needs every reading: counting resumes at the first after a wake.
  if (now - state->second.last_suspended < absl::Minutes(1)) return absl::ZeroDuration();
  lock.unlock();
  return AutosuspendDelay(*os_, device) / 2;
}

int SleepGuard::SleepCount(const std::string& bus_id) {
  const std::lock_guard lock(mutex_);
  return StateOf(bus_id, os_->Now()).sleep_count;
}

PowerState SleepGuard::CheckBeforeRead(const DrmDevice& device, std::string_view reader) {
  if (device.folder.empty()) return PowerState::kAwake;
  const RuntimePm power(*os_, device.folder + "/device");
  const absl::StatusOr<std::string> word = power.State();
  const std::string status = OrEmpty(word);
  if (absl::IsNotFound(word.status()) || status == "unsupported") return PowerState::kAwake;

  const uint64_t suspended_millis = OrEmpty(power.SuspendedMillis());
  std::unique_lock lock(mutex_);
  const Instant now = os_->Now();
  State& state = StateOf(device.bus_id, now);
  state.has_runtime_pm = true;
  if (status == "suspended" || status == "suspending") {
    state.asleep = true;
    state.last_suspended = now;
    return PowerState::kSuspended;
  }
  // An unknown status does not prove that the device woke up.
  if (state.asleep && status != "active" && status != "resuming") return PowerState::kIdle;
  // The kernel's total also reveals a suspend that began and ended between two samples.
  if (state.asleep || suspended_millis != state.suspended_millis) {
    state.asleep = false;
    state.suspended_millis = suspended_millis;
    state.last_activity = state.last_suspended = now;
    ++state.sleep_count;
  }

  if (now - state.last_activity > grace_ && state.readers_this_round.contains(reader)) {
    lock.unlock();  // States are never erased, so `state` stays valid.
    const absl::Duration delay = AutosuspendDelay(*os_, device);
    if (delay == absl::InfiniteDuration()) return PowerState::kAwake;
    lock.lock();
    if (state.readers_this_round.contains(reader)) {
      if (now - state.last_read < delay * kTimerSlack + kSuspendMargin) return PowerState::kIdle;
      state.readers_this_round.clear();
    }
  }
  state.readers_this_round.emplace(reader);
  state.last_read = now;
  return PowerState::kAwake;
}

}  // namespace accelstat
