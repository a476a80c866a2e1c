#include "platform/os/supervisor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "platform/os/lockstep.h"

namespace accelstat {
namespace {

constexpr absl::Duration kFirstPause = absl::Seconds(2);
constexpr absl::Duration kLongestPause = absl::Seconds(30);
// A run that gave records for this long was healthy, so the back-off starts again.
constexpr absl::Duration kHealthyRun = absl::Seconds(30);
constexpr absl::Duration kStopCheck = absl::Milliseconds(100);

// Cuts a stream into records.
class Splitter {
 public:
  Splitter(std::string_view end, size_t max_bytes) : end_(end), max_bytes_(max_bytes) {}

  // Calls `take` for each record, and `too_long` with the start of each that is dropped.
  template <typename Take, typename TooLong>
  void Feed(std::string_view bytes, Take take, TooLong too_long) {
    size_t from = pending_.size() - std::min(pending_.size(), end_.size() - 1);
    pending_ += bytes;
    size_t start = 0;
    for (size_t at = 0; (at = pending_.find(end_, from)) != std::string::npos; start = from) {
      from = at + end_.size();
      if (!std::exchange(dropping_, false))
        take(std::string_view(pending_).substr(start, from - start));
    }
    pending_.erase(0, start);
    if (pending_.size() > max_bytes_ && !std::exchange(dropping_, true)) too_long(pending_);
    if (dropping_) pending_.erase(0, pending_.size() - std::min(pending_.size(), end_.size() - 1));
    if (pending_.capacity() > kKeptBytes && pending_.size() < kKeptBytes / 4)
      pending_.shrink_to_fit();
  }

  std::string_view Rest() const { return dropping_ ? "" : std::string_view(pending_); }

 private:
  static constexpr size_t kKeptBytes = size_t{2} << 20U;

  std::string_view end_;
  size_t max_bytes_;
  std::string pending_;
  bool dropping_ = false;
};

}  // namespace

Source DiagnoseSilence(const ToolState& state, Instant now) {
  const ToolRun& run = state.run;
  // Until a new run has written a record, the previous run explains more.
  const ToolRun& described =
      run.ending.ok() && !run.first_record && state.last_ended ? *state.last_ended : run;
  Source source{
      .state =
          absl::IsPermissionDenied(described.ending) ? SourceState::kDenied : SourceState::kFailing,
      .detail =
          described.ending.ok()
              ? absl::StrFormat("the tool has written no report for %.0f s",
                                absl::ToDoubleSeconds(now - run.last_record.value_or(run.started)))
              : std::string(described.ending.message())};
  std::string text = described.stderr_text;
  std::replace_if(text.begin(), text.end(), absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  if (!text.empty()) absl::StrAppend(&source.detail, ". Last lines of stderr: ", text);
  return source;
}

Supervisor::Supervisor(std::shared_ptr<Os> os, Tool tool)
    : os_(std::move(os)),
      lockstep_(os_->lockstep()),
      tool_(std::move(tool)),
      state_{.run = {.started = os_->Now()}} {
  if (lockstep_ != nullptr) lockstep_->Join(this);
  thread_ = std::thread([this] {
    Supervise();
    if (lockstep_ != nullptr) lockstep_->Leave(this);
  });
}

Supervisor::~Supervisor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

ToolState Supervisor::State(absl::Duration timeout) {
  if (lockstep_ != nullptr) {
    lockstep_->Sync();
    timeout = absl::ZeroDuration();  // Nothing more arrives before the next sample.
  }
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoNanoseconds(timeout),
                    [&] { return state_.last_record || state_.last_ended; });
  return state_;
}

void Supervisor::AppendStderr(std::string_view text) {
  // Keeps both ends: a usage message starts with the cause, and a crash ends with it.
  constexpr size_t kHeadBytes = 200;
  constexpr size_t kTailBytes = 300;
  constexpr std::string_view kGap = " ... ";
  const std::lock_guard lock(mutex_);
  std::string& kept = state_.run.stderr_text;
  kept += text;
  if (kept.size() > kHeadBytes + kGap.size() + kTailBytes) {
    kept.replace(kHeadBytes, kept.size() - kHeadBytes - kTailBytes, kGap);
  }
}

void Supervisor::CountBadRecord(std::string_view record, std::string_view why) {
  const std::string_view start = absl::StripAsciiWhitespace(record).substr(0, 100);
  AppendStderr(absl::StrCat(start, "\n"));
  const std::lock_guard lock(mutex_);
  ++state_.bad_records;
  state_.last_bad_record = os_->Now();
  state_.why_bad = absl::StrCat(why, ": ", start);
}

void Supervisor::Take(std::string_view record) {
  const auto blank = [](char c) { return c == '\0' || absl::ascii_isspace(c); };
  if (std::all_of(record.begin(), record.end(), blank)) return;
  // Only this thread changes the state, so it may read it without the lock.
  const absl::Status status = tool_.take(record, !state_.run.first_record);
  if (!status.ok()) return CountBadRecord(record, status.message());
  const std::lock_guard lock(mutex_);
  state_.last_record = state_.run.last_record = os_->Now();
  if (!state_.run.first_record) state_.run.first_record = state_.last_record;
  changed_.notify_all();
}

// Returns how the run ended.
absl::Status Supervisor::Follow(Child& child) {
  Splitter splitter(tool_.record_end, tool_.max_record_bytes);
  while (true) {
    const Child::Output output = child.Poll(kStopCheck);
    if (!output.errors.empty()) AppendStderr(output.errors);
    splitter.Feed(
        output.out, [&](std::string_view record) { Take(record); },
        [&](std::string_view start) {
          CountBadRecord(start, absl::StrCat("longer than ", tool_.max_record_bytes, " bytes"));
        });
    if (tool_.check_start && !output.out.empty()) {
      if (absl::Status status = tool_.check_start(splitter.Rest()); !status.ok()) return status;
    }
    if (output.ending) {
      Take(splitter.Rest());
      return absl::UnavailableError("the tool " + *output.ending);
    }
    std::unique_lock lock(mutex_);
    if (stopping_) return absl::CancelledError("the tool was stopped");
    const absl::Duration silence = os_->Now() - state_.run.last_record.value_or(state_.run.started);
    if (tool_.restart_after_silence && silence > *tool_.restart_after_silence) {
      return absl::UnavailableError(absl::StrCat("the tool hung for ",
                                                 absl::FormatDuration(*tool_.restart_after_silence),
                                                 " and was killed"));
    }
    lock.unlock();
    if (lockstep_ != nullptr && output.out.empty() && output.errors.empty()) lockstep_->Rest(this);
  }
}

// Returns false if the supervisor is to stop.
bool Supervisor::Pause(absl::Duration pause) {
  const Instant until = os_->Now() + pause;
  std::unique_lock lock(mutex_);
  if (lockstep_ == nullptr)
    changed_.wait_for(lock, absl::ToChronoNanoseconds(pause), [&] { return stopping_; });
  while (lockstep_ != nullptr && !stopping_ && os_->Now() < until) {
    lock.unlock();
    lockstep_->Rest(this);
    lock.lock();
  }
  return !stopping_;
}

void Supervisor::Supervise() {
  for (absl::Duration pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    absl::Status ending;
    {
      const absl::StatusOr<std::unique_ptr<Child>> child = tool_.start(state_.last_ended);
      ending = child.ok() ? Follow(**child) : child.status();
    }
    std::unique_lock lock(mutex_);
    state_.run.ending = ending;
    state_.last_ended = state_.run;
    changed_.notify_all();
    if (!tool_.restart_after_silence) return;
    const bool healthy = state_.run.last_record > state_.run.started + kHealthyRun;
    if (healthy) pause = kFirstPause;
    const absl::Duration wait = healthy && tool_.ends_by_itself ? absl::ZeroDuration() : pause;
    lock.unlock();
    if (!Pause(wait)) return;
    lock.lock();
    state_.run = {.started = os_->Now()};
  }
}

}  // namespace accelstat
