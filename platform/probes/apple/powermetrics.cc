#include "platform/probes/apple/powermetrics.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace accelstat::apple {
namespace {

// It grows as it runs.
constexpr absl::Duration kRunLength = absl::Minutes(10);
constexpr absl::Duration kTimeToStart = absl::Seconds(3);
constexpr absl::Duration kBadFrameShownFor = absl::Seconds(10);
constexpr size_t kMaxFrameBytes = size_t{4} << 20U;
// Over a day of them, which is the longest interval.
constexpr size_t kMaxArrivals = 20'000;

}  // namespace

Powermetrics::Powermetrics(std::shared_ptr<Os> os, std::string program, absl::Duration interval,
                           bool stalled)
    : os_(std::move(os)),
      program_(std::move(program)),
      period_(std::clamp(interval, absl::Milliseconds(500), absl::Seconds(5))),
      stalled_(stalled),
      supervisor_(os_, Describe()) {}

Tool Powermetrics::Describe() {
  const auto start = [this](const std::optional<ToolRun>& /*last*/) {
    std::string path = program_;
    if (!absl::StrContains(path, '/')) path = os_->FindProgram("", path).value_or(path);
    // Every macOS has these three samplers, and it refuses to run with one that it lacks.
    return os_->Start({path,
                       {"--samplers", "cpu_power,gpu_power,thermal", "-f", "plist", "-i",
                        absl::StrCat(absl::ToInt64Milliseconds(period_)), "-n",
                        absl::StrCat(kRunLength / period_), "-b", "0"}});
  };
  // The NUL between samples comes only with the next one, so waiting for it would lag.
  return {.start = start,
          .take = [this](std::string_view frame, bool first) { return Take(frame, first); },
          .record_end = "</plist>",
          .max_record_bytes = kMaxFrameBytes,
          .restart_after_silence = std::max(absl::Seconds(10), 5 * period_),
          .ends_by_itself = true,
          .check_start = RefuseText};
}

absl::Status Powermetrics::Take(std::string_view frame, bool first_of_run) {
  absl::StatusOr<PowerSample> sample = ParsePowerSample(frame);
  if (!sample.ok()) return sample.status();
  if (first_of_run && stalled_) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  if (arrivals_.size() >= kMaxArrivals) return absl::ResourceExhaustedError("one too many");
  arrivals_.push_back({*std::move(sample), os_->Now()});
  return absl::OkStatus();
}

PowermetricsView Powermetrics::View(bool stalled) {
  stalled_ = stalled;
  // Asked first, so that the arrivals hold at least the sample that this tells of.
  const ToolState state = supervisor_.State();
  PowermetricsView view;
  {
    const std::lock_guard lock(mutex_);
    view.arrivals.swap(arrivals_);
  }
  for (const PowermetricsView::Arrival& arrival : view.arrivals) {
    cut_short_ += arrival.sample.cut_short;
  }
  if (!view.arrivals.empty()) latest_ = view.arrivals.back();
  const Instant now = os_->Now();
  if (latest_ && now - latest_->time <= std::max(period_, latest_->sample.window) + kTimeToStart) {
    view.latest = latest_->sample;
  }
  view.starting =
      !latest_ && !state.last_ended && now - state.run.started < 2 * period_ + kTimeToStart;
  view.lost = state.bad_records + cut_short_;

  Source source{.detail = program_};
  if (!view.latest && !view.starting) {
    source = DiagnoseSilence(state, now);
    if (absl::StrContains(source.detail, "superuser")) source.state = SourceState::kDenied;
    source.cure = source.state == SourceState::kDenied
                      ? "Run as root: sudo accelstat"
                      : absl::StrCat("It is tried again. See what it does by itself: sudo ",
                                     program_, " -f plist -n 1");
  }
  source.name = "powermetrics";
  view.sources.push_back(std::move(source));
  if (view.latest && state.last_bad_record > now - kBadFrameShownFor) {
    view.sources.push_back(
        {.name = "powermetrics' samples",
         .state = SourceState::kFailing,
         .detail = absl::StrCat(state.bad_records, " skipped. The last was ", state.why_bad),
         .cure = "Their energy is missing. If this goes on, please report it."});
  }
  return view;
}

}  // namespace accelstat::apple
