#include "platform/linux/drm/sleep_guard.h"

#include <utility>

#include "platform/linux/drm/drivers.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// The kernel lets the timer fire a quarter late: rpm_suspend() in drivers/base/power/runtime.c.
constexpr double kTimerSlack = 1.25;

// For the reads of a turn to end, and for the suspend itself.
constexpr absl::Duration kRestMargin = absl::Seconds(2);

// Infinite if it never suspends.
absl::Duration AutosuspendDelay(Os& os, const DrmDevice& device) {
  const std::string power = device.folder + "/device/power/";
  if (OrEmpty(ReadWord(os, power + "control")) == "on") return absl::InfiniteDuration();
  const auto millis = ParseInteger<int>(OrEmpty(ReadWord(os, power + "autosuspend_delay_ms")));
  if (!millis) return FindDriver(device.driver).autosuspend_delay;
  return *millis < 0 ? absl::InfiniteDuration() : absl::Milliseconds(*millis);
}

}  // namespace

// The grace lets the ratios of a device that went idle fall to 0 before its readings stand still.
SleepGuard::SleepGuard(std::shared_ptr<Os> os, absl::Duration interval)
    : os_(std::move(os)), grace_(2 * interval + absl::Milliseconds(500)) {}

SleepGuard::State& SleepGuard::StateOf(const std::string& bus_id, Instant now) {
  return states_.try_emplace(bus_id, State{.worked = now}).first->second;
}

void SleepGuard::NoteWork(const std::string& bus_id) {
  const Instant now = os_->Now();
  const std::lock_guard lock(mutex_);
  State& state = StateOf(bus_id, now);
  state.worked = now;
  state.had_turn.clear();  // A reader that comes seldom must still see this work.
}

absl::Duration SleepGuard::LongestPause(const DrmDevice& device) {
  const Instant now = os_->Now();
  std::unique_lock lock(mutex_);
  const auto state = states_.find(device.bus_id);
  if (state == states_.end() || !state->second.has_runtime_pm) return absl::InfiniteDuration();
  // Counting starts with the first reading after it wakes.
  if (now - state->second.slept < absl::Minutes(1)) return absl::ZeroDuration();
  lock.unlock();
  return AutosuspendDelay(*os_, device) / 2;
}

int SleepGuard::SleepCount(const std::string& bus_id) {
  const std::lock_guard lock(mutex_);
  return StateOf(bus_id, os_->Now()).sleep_count;
}

Wakefulness SleepGuard::Ask(const DrmDevice& device, std::string_view reader) {
  if (device.folder.empty()) return Wakefulness::kAwake;
  const std::string power = device.folder + "/device/power/";
  const absl::StatusOr<std::string> word = ReadWord(*os_, power + "runtime_status");
  const std::string status = OrEmpty(word);
  if (absl::IsNotFound(word.status()) || status == "unsupported") return Wakefulness::kAwake;

  const uint64_t suspended_millis = OrEmpty(ReadNumber(*os_, power + "runtime_suspended_time"));
  std::unique_lock lock(mutex_);
  const Instant now = os_->Now();
  State& state = StateOf(device.bus_id, now);
  state.has_runtime_pm = true;
  if (status == "suspended" || status == "suspending") {
    state.asleep = true;
    state.slept = now;
    return Wakefulness::kAsleep;
  }
  // A status that cannot be understood is no proof that it woke up.
  if (state.asleep && status != "active" && status != "resuming") return Wakefulness::kResting;
  // The kernel's total also shows a sleep that fell between two samples.
  if (state.asleep || suspended_millis != state.suspended_millis) {
    state.asleep = false;
    state.suspended_millis = suspended_millis;
    state.worked = state.slept = now;
    ++state.sleep_count;
  }

  if (now - state.worked > grace_ && state.had_turn.contains(reader)) {
    lock.unlock();  // States are never erased, so the reference holds.
    const absl::Duration delay = AutosuspendDelay(*os_, device);
    if (delay == absl::InfiniteDuration()) return Wakefulness::kAwake;
    lock.lock();
    if (state.had_turn.contains(reader)) {
      if (now - state.read < delay * kTimerSlack + kRestMargin) return Wakefulness::kResting;
      state.had_turn.clear();
    }
  }
  state.had_turn.emplace(reader);
  state.read = now;
  return Wakefulness::kAwake;
}

}  // namespace accelstat
