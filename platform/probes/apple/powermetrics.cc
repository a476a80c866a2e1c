#include "platform/probes/apple/powermetrics.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace accelstat::apple {
namespace {

// powermetrics' memory grows over time, so restart it every ten minutes.
constexpr absl::Duration kRunLength = absl::Minutes(10);
constexpr absl::Duration kTimeToStart = absl::Seconds(3);
constexpr absl::Duration kBadFrameShownFor = absl::Seconds(10);
constexpr size_t kMaxFrameBytes = size_t{4} << 20U;
// More than a day of samples. A day is the longest sampling interval.
constexpr size_t kMaxArrivals = 20'000;

}  // namespace

Powermetrics::Powermetrics(std::shared_ptr<Os> os, std::string program, absl::Duration interval,
                           bool stalled)
    : os_(std::move(os)),
      program_(std::move(program)),
      period_(std::clamp(interval, absl::Milliseconds(500), absl::Seconds(5))),
      stalled_(stalled),
      supervisor_(os_, MakeTool()) {}

Tool Powermetrics::MakeTool() {
  const auto start = [this](const std::optional<ToolRun>& /*last*/) {
    std::string path = program_;
    if (!absl::StrContains(path, '/')) path = os_->FindProgram("", path).value_or(path);
    // powermetrics refuses to start with an unknown sampler. Every macOS version has these three.
    return os_->Start({path,
                       {"--samplers", "cpu_power,gpu_power,thermal", "-f", "plist", "-i",
                        absl::StrCat(absl::ToInt64Milliseconds(period_)), "-n",
                        absl::StrCat(kRunLength / period_), "-b", "0"}});
  };
  // Split at </plist>, because the NUL separator is written only when the next sample starts.
  return {.start = start,
          .take = [this](std::string_view frame, bool first) { return HandleSample(frame, first); },
          .record_end = "</plist>",
          .max_record_bytes = kMaxFrameBytes,
          .restart_after_silence = std::max(absl::Seconds(10), 5 * period_),
          .ends_by_itself = true,
          .check_start = RejectTextFormat};
}

absl::Status Powermetrics::HandleSample(std::string_view frame, bool first_of_run) {
  absl::StatusOr<PowerSample> sample = ParsePowerSample(frame);
  if (!sample.ok()) return sample.status();
  if (first_of_run && stalled_) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  if (arrivals_.size() >= kMaxArrivals) return absl::ResourceExhaustedError("sample queue full");
  arrivals_.push_back({*std::move(sample), os_->Now()});
  return absl::OkStatus();
}

PowermetricsView Powermetrics::View(bool stalled) {
  stalled_ = stalled;
  // Get the state first, so that the arrivals include every sample that the state reflects.
  const ToolState state = supervisor_.State();
  PowermetricsView view;
  {
    const std::lock_guard lock(mutex_);
    view.arrivals.swap(arrivals_);
  }
  for (const auto& [sample, time] : view.arrivals) truncated_ += sample.truncated;
  if (!view.arrivals.empty()) latest_ = view.arrivals.back();
  const Instant now = os_->Now();
  if (latest_ && now - latest_->time <= std::max(period_, latest_->sample.window) + kTimeToStart) {
    view.latest = latest_->sample;
  }
  view.starting =
      !latest_ && !state.last_ended && now - state.run.started < 2 * period_ + kTimeToStart;
  view.lost = state.bad_records + truncated_;

  Source source{.detail = program_};
  if (!view.latest && !view.starting) {
    source = DiagnoseSilence(state, now);
    if (absl::StrContains(source.detail, "superuser")) source.state = SourceState::kDenied;
    source.cure = source.state == SourceState::kDenied
                      ? "Run as root: sudo accelstat"
                      : absl::StrCat("accelstat will retry. To see the error, run: sudo ", program_,
                                     " -f plist -n 1");
  }
  source.name = "powermetrics";
  view.sources.push_back(std::move(source));
  if (view.latest && state.last_bad_record > now - kBadFrameShownFor) {
    view.sources.push_back(
        {.name = "powermetrics' samples",
         .state = SourceState::kFailing,
         .detail = absl::StrCat(state.bad_records, " skipped. Last error: ", state.why_bad),
         .cure = "The skipped samples' energy is lost. If this continues, please report it."});
  }
  return view;
}

}  // namespace accelstat::apple
