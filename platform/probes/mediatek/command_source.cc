#include "platform/probes/mediatek/command_source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "platform/linux/board_files.h"

namespace accelstat::mediatek {
namespace {

// The fastest rate at which NTP slews the monotonic clock against sched_clock.
constexpr double kMaxDrift = 500e-6;

}  // namespace

CommandSource::CommandSource(Os& os, std::string name, Parser parse)
    : os_(os),
      name_(std::move(name)),
      parse_(parse),
      tracker_([this](int thread) { return ProcessOf(thread); }) {}

std::optional<int> CommandSource::ProcessOf(int thread) {
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (is_new) {
    const std::string status =
        OrEmpty(os_.Read(absl::StrCat("/proc/", thread, "/status"), 0, 1024));
    entry->second = ParseInteger<int>(FindValue(status, "Tgid", ':').value_or(""));
  }
  return entry->second;
}

void CommandSource::RecordProblem(std::string problem, uint64_t lost) {
  problem_ = std::move(problem);
  problem_time_ = os_.Now();
  lost_ += lost;
}

// The events from `first` to `last` occurred between the last read and `now`, which bounds the
// clocks' offset. Keep the lower bound, so that a running command is never counted past the
// present.
void CommandSource::AlignClocks(absl::Duration first, absl::Duration last, Instant now) {
  const absl::Duration least = last - now;
  const absl::Duration most =
      last_read_ ? std::max(first - *last_read_, least) : absl::InfiniteDuration();
  offset_ = offset_ > most ? least : std::max(least, offset_.value_or(least));
  // The last line before the first read may be old. Do not count the time between it and that read.
  if (last_read_ && !std::exchange(aligned_, true)) {
    tracker_.SkipTo(
        std::min(first, *last_read_ + std::clamp(absl::ZeroDuration(), *offset_, most)));
  }
}

CommandWindow CommandSource::Skip() {
  const Instant now = os_.Now();
  const absl::Duration elapsed = now - std::exchange(last_read_, now).value_or(now);
  if (offset_) *offset_ -= elapsed * kMaxDrift;
  return {.covered = elapsed};
}

absl::StatusOr<CommandWindow> CommandSource::Read(bool powered_off) {
  const absl::StatusOr<NewLines> lines = ReadNewLines();
  const Instant now = os_.Now();
  if (!lines.ok()) return lines.status();
  CommandWindow window{.covered = now - last_read_.value_or(now)};
  if (offset_) *offset_ -= window.covered * kMaxDrift;

  std::vector<CommandEvent> events;
  std::string gap = lines->gap;
  uint64_t dropped = 0;
  for (const std::string_view line : absl::StrSplit(lines->text, '\n', absl::SkipWhitespace())) {
    if (std::optional<CommandEvent> event = parse_(line)) {
      has_commands_ = has_commands_ || event->verb != CommandEvent::Verb::kOther;
      events.push_back(*std::move(event));
    } else if (const uint64_t count = DroppedBefore(line); count > 0) {
      gap = "the trace buffer overflowed";
      dropped += count + std::exchange(events, {}).size();
      continue;
    } else {
      RecordProblem("a line was skipped: " + QuoteRedacted(line), lines->history ? 0 : 1);
    }
    if (!has_commands_) sample_line_ = QuoteRedacted(line);
  }
  if (!events.empty()) AlignClocks(events.front().time, events.back().time, now);
  last_read_ = now;
  if (!has_commands_ && !sample_line_.empty()) return ParseError(name_, sample_line_);

  if (!gap.empty() || powered_off) tracker_.ForgetOpen();
  threads_.clear();
  for (const CommandEvent& event : events) tracker_.Add(event);
  if (offset_) {
    tracker_.RewindTo(now + *offset_);
    tracker_.AdvanceTo(now + *offset_);
  }
  window.batch = tracker_.Take();
  if (lines->history) return CommandWindow();

  if (!gap.empty()) {
    const absl::Duration elapsed = window.covered;
    window.covered = events.empty() ? absl::ZeroDuration()
                                    : std::min(elapsed, now + *offset_ - events.front().time);
    RecordProblem(
        absl::StrFormat("%s, so a read covered %.2f s of %.2f s", gap,
                        absl::ToDoubleSeconds(window.covered), absl::ToDoubleSeconds(elapsed)),
        std::max({dropped, window.batch.missed, uint64_t{1}}));
  } else if (const uint64_t unfinished = window.batch.unfinished; unfinished > 0) {
    RecordProblem("a command never ended, and was counted as running for up to 30 s", unfinished);
  }
  return window;
}

}  // namespace accelstat::mediatek
