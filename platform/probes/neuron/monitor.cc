#include "platform/probes/neuron/monitor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "platform/probes/neuron/monitor_config.h"

namespace accelstat::neuron {
namespace {

constexpr int kDefaultPeriodSeconds = 5;  // neuron-monitor's default.
constexpr double kFreshPeriods = 2.8;     // Stale values expire within three periods.
constexpr double kSecondLinePeriods = 1.7;
// The monitor queries the EC2 metadata service before it writes its first line.
constexpr absl::Duration kFirstLineWithin = absl::Seconds(5);
constexpr absl::Duration kFirstWait = absl::Milliseconds(700);
constexpr absl::Duration kBadLineShownFor = absl::Seconds(10);

// The configs to try, and whether each lists daemons. The current user guide no longer mentions
// daemons, so the current monitor may reject them.
constexpr std::pair<Generation, bool> kAttempts[] = {{Generation::kCurrent, true},
                                                     {Generation::kTools20, true},
                                                     {Generation::kTools1, true},
                                                     {Generation::kCurrent, false}};

void DiagnoseGroups(const MonitorLine& line, std::vector<Source>& sources) {
  for (const auto& [group, error] : line.errors) {
    const bool hidden = group == "neuron_runtime_vcpu_usage" && absl::StrContains(error, "/proc/");
    sources.push_back(
        {.name = hidden ? "applications' CPU use" : group,
         .state = hidden ? SourceState::kDenied : SourceState::kFailing,
         .detail = "neuron-monitor says: " + error,
         .cure =
             hidden ? "In a container, share the host's pids: hostPID: true, or --pid=host"
                    : "Check that the driver is loaded and /dev/neuron* can be opened: neuron-ls"});
  }
}

// Returns the addresses of the Runtime 1.x daemons to monitor.
std::vector<std::string> FindDaemons(Os& os, const NeuronOptions& options) {
  if (!options.daemons.empty()) return options.daemons;
  if (std::string address = os.Variable("NEURON_RTD_ADDRESS"); !address.empty()) return {address};
  if (absl::IsNotFound(os.CheckAccess("/run/neuron.sock"))) return {};
  return {"unix:/run/neuron.sock"};
}

}  // namespace

Monitor::Monitor(std::shared_ptr<Os> os, std::string program, NeuronOptions options,
                 absl::Duration interval)
    : os_(std::move(os)),
      program_(std::move(program)),
      piped_(program_ == "-"),
      options_(std::move(options)),
      interval_(interval),
      // No documentation says that the monitor accepts fractions of a second.
      period_seconds_(piped_ ? kDefaultPeriodSeconds
                             : static_cast<int>(std::ceil(absl::ToDoubleSeconds(interval)))),
      script_(options_.script_applications),
      supervisor_(os_, MakeTool()) {}

Tool Monitor::MakeTool() {
  Tool tool{.start = [this](const std::optional<ToolRun>& last) { return Start(last); },
            .take = [this](std::string_view text, bool first) { return HandleLine(text, first); }};
  if (!piped_) tool.restart_after_silence = absl::Seconds(std::max(10, 5 * period_seconds_));
  return tool;
}

absl::StatusOr<std::unique_ptr<Child>> Monitor::Start(const std::optional<ToolRun>& last) {
  std::vector<std::string> daemons = FindDaemons(*os_, options_);
  {
    const std::lock_guard lock(mutex_);
    view_.daemons = daemons;
  }
  if (piped_) return os_->StandardInput();
  // The monitor does not report its version, so try the next config if it may have rejected one.
  if (last && !last->first_record) {
    const bool may_be_old =
        attempt_ == 0 && absl::StrContains(last->stderr_text, "execution_stats");
    attempt_ = !daemons.empty() || may_be_old ? (attempt_ + 1) % std::size(kAttempts) : 0;
  }
  const auto [generation, with_daemons] = kAttempts[attempt_];
  if (!with_daemons) daemons.clear();
  std::string path = program_;
  if (!absl::StrContains(path, '/')) path = os_->FindProgram("", path).value_or(path);
  // AWS sets this limit too. Without it, the Go heap grows until the monitor's pod is killed.
  return os_->Start(
      {path, {"-c"}, {"GOMEMLIMIT=320MiB"}, MonitorConfig(generation, period_seconds_, daemons)});
}

absl::Status Monitor::HandleLine(std::string_view text, bool first_of_run) {
  absl::StatusOr<MonitorLine> line = ParseMonitorLine(text, period_seconds_);
  if (!line.ok()) return line.status();
  const Instant now = os_->Now();
  const std::lock_guard lock(mutex_);
  view_.totals.Add(*std::move(line), first_of_run, now, 3 * interval_ + absl::Seconds(2));
  if (options_.script_metrics) view_.script_metrics = script_.Add(view_.totals, now);
  return absl::OkStatus();
}

absl::Duration Monitor::Period(const MonitorTotals& totals) const {
  if (!totals.has_rates) return absl::Seconds(period_seconds_);
  return absl::Seconds(std::max<double>(totals.steady_period, piped_ ? 1 : period_seconds_));
}

Source Monitor::DiagnoseRun(const ToolState& state, bool fresh, Instant now) const {
  constexpr char kName[] = "neuron-monitor";
  if (fresh && state.run.ending.ok()) {
    return {.name = kName, .detail = piped_ ? "on standard input" : program_};
  }
  Source source = DiagnoseSilence(state, now);
  source.name = kName;
  source.cure =
      piped_ ? "Restart the pipeline: neuron-monitor | accelstat serve --neuron_monitor=-"
             : "accelstat will retry, with increasing delays. To see the error, run: " + program_;
  return source;
}

MonitorView Monitor::View() {
  // Get the state first, so that the totals include every line that the state reflects.
  const ToolState state =
      supervisor_.State(std::exchange(waited_, true) ? absl::ZeroDuration() : kFirstWait);
  std::unique_lock lock(mutex_);
  MonitorView view = view_;
  lock.unlock();

  const Instant now = os_->Now();
  const absl::Duration period = Period(view.totals);
  view.period = period;
  view.fresh = state.last_record && now - *state.last_record <= period * kFreshPeriods;
  if (!state.last_ended) {
    view.starting =
        state.run.first_record
            ? !view.totals.has_rates && now - *state.run.first_record < period * kSecondLinePeriods
            : now - state.run.started < kFirstLineWithin;
  }
  view.bad_lines = state.bad_records;
  view.sources.push_back(DiagnoseRun(state, view.fresh || view.starting, now));
  if (view.fresh) DiagnoseGroups(*view.totals.line, view.sources);
  if (view.fresh && state.last_bad_record > now - kBadLineShownFor) {
    view.sources.push_back(
        {.name = "neuron-monitor's lines",
         .state = SourceState::kFailing,
         .detail = absl::StrCat(state.bad_records, " skipped. Last error: ", state.why_bad),
         .cure = "The skipped lines' counts are lost. If this continues, please report it with the "
                 "monitor's version."});
  }
  return view;
}

}  // namespace accelstat::neuron
