#include "platform/probes/mediatek/command_tracker.h"

#include <algorithm>
#include <set>
#include <utility>

namespace accelstat::mediatek {
namespace {

// This is far more than a driver has open, and bounds the cost of a log that has only starts.
constexpr size_t kMaxOpen = 256;
constexpr absl::Duration kResultTimeout = absl::Seconds(2);
constexpr uint32_t kLargestGap = 10'000'000;

}  // namespace

void CommandTracker::CountOpenUntil(absl::Duration time) {
  const absl::Duration length = time - cursor_.value_or(time);
  SkipTo(time);
  if (length <= absl::ZeroDuration() || open_.empty()) return;
  batch_.device.busy += length;
  std::set<int> processes;
  for (const auto& [key, command] : open_) processes.insert(command.process);
  for (const int process : processes) batch_.processes[process].busy += length;
}

void CommandTracker::AdvanceTo(absl::Duration time) {
  while (!open_.empty()) {
    const auto oldest = std::min_element(
        open_.begin(), open_.end(),
        [](const auto& a, const auto& b) { return a.second.since < b.second.since; });
    const absl::Duration limit = oldest->second.since + kLongestCommand;
    if (limit >= time && open_.size() <= kMaxOpen) break;
    CountOpenUntil(std::min(limit, time));
    open_.erase(oldest);
    ++batch_.unfinished;
  }
  CountOpenUntil(time);
}

void CommandTracker::SkipTo(absl::Duration time) {
  cursor_ = std::max(time, cursor_.value_or(time));
}

void CommandTracker::RewindTo(absl::Duration present) {
  if (cursor_ <= present + kLongestCommand) return;
  cursor_ = present;
  ForgetOpen();
  finished_.clear();
  sessions_.clear();
}

void CommandTracker::ForgetOpen() {
  open_.clear();
  queued_.clear();
}

void CommandTracker::CheckSerial(uint64_t serial, absl::Duration time) {
  const auto count = static_cast<uint32_t>(serial);
  const auto [session, is_new] = sessions_.try_emplace(static_cast<uint32_t>(serial >> 32U));
  const uint32_t step = count - std::exchange(session->second, {count, time}).first;
  if (!is_new && step > 0 && step < kLargestGap) batch_.missed += step - 1;
}

void CommandTracker::Start(const CommandEvent& event) {
  std::optional<int> process = event.process;
  const auto queued = queued_.extract(event.key);
  if (!process && queued && queued.mapped().process != 0) process = queued.mapped().process;
  if (!process && event.thread) process = process_of_(*event.thread);
  // The driver reuses an address only after its command has ended.
  if (!open_.insert_or_assign(event.key, Command{event.time, process.value_or(0)}).second) {
    ++batch_.unfinished;
  }
  batch_.processes[process.value_or(0)];
}

void CommandTracker::CountResult(int process, std::optional<bool> failed) {
  const char* const result = !failed ? "unknown" : *failed ? "failed" : "completed";
  ++batch_.device.results[result];
  ++batch_.processes[process].results[result];
}

void CommandTracker::Finish(const CommandEvent& event) {
  const auto open = open_.extract(event.key);
  if (!open) return;
  const auto [since, process] = open.mapped();
  for (Work* work : {&batch_.device, &batch_.processes[process]}) {
    work->latencies.push_back(std::max(event.time - since, absl::ZeroDuration()));
  }
  if (event.serial && !event.failed) {
    finished_[event.key] = {event.time, process};
  } else {
    CountResult(process, event.failed);
  }
}

void CommandTracker::Add(const CommandEvent& event) {
  AdvanceTo(event.time);
  switch (event.verb) {
    case CommandEvent::Verb::kEnqueue:
      queued_[event.key] = {event.time, event.process.value_or(0)};
      if (event.serial) CheckSerial(*event.serial, event.time);
      break;
    case CommandEvent::Verb::kStart:
      Start(event);
      break;
    case CommandEvent::Verb::kDone:
      Finish(event);
      break;
    case CommandEvent::Verb::kDequeue:
      if (const auto finished = finished_.extract(event.key)) {
        CountResult(finished.mapped().process, event.failed);
      }
      break;
    case CommandEvent::Verb::kOther:
      break;
  }
}

Batch CommandTracker::Take() {
  const absl::Duration now = cursor_.value_or(absl::ZeroDuration());
  std::erase_if(finished_, [&](const auto& entry) {
    const bool overdue = now - entry.second.since > kResultTimeout;
    if (overdue) CountResult(entry.second.process, std::nullopt);
    return overdue;
  });
  std::erase_if(queued_,
                [&](const auto& entry) { return now - entry.second.since > kLongestCommand; });
  std::erase_if(sessions_,
                [&](const auto& entry) { return now - entry.second.second > absl::Minutes(5); });
  return std::exchange(batch_, {});
}

}  // namespace accelstat::mediatek
