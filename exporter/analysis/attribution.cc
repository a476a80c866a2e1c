#include "exporter/analysis/attribution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "exporter/views/explanations.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

constexpr size_t kMaxNeighbours = 20;

// A smaller rise, as a share of the run, may be a compositor's extra work when the command prints.
constexpr double kNoticeableShare = 0.05;

// A sampled load may change between two samples. Its integral is assumed to be off by this share.
constexpr double kSampledLoadRelativeError = 0.1;

Figure ToEstimate(const Increase& increase, bool has_baseline) {
  return {increase.amount, Attribution::kEstimate,
          has_baseline ? std::optional(increase.spread) : std::nullopt};
}

std::optional<double> BusiestSeconds(const std::vector<EngineReport>& engines,
                                     std::optional<double> EngineReport::*seconds) {
  std::optional<double> most;
  for (const EngineReport& engine : engines) {
    if (engine.id.RunsModels()) most = std::max(most, engine.*seconds);
  }
  return most;
}

std::vector<EngineReport> ListEngines(const DeviceObservation& seen) {
  std::map<EngineId, EngineReport> engines;
  for (const auto& [id, seconds] : seen.engine_seconds) engines[id].device_seconds = seconds;
  for (const auto& [key, holder] : seen.holders) {
    if (!holder.own) continue;
    for (const auto& [id, seconds] : holder.engine_seconds) {
      engines[id].own_seconds = engines[id].own_seconds.value_or(0) + seconds;
    }
  }
  std::vector<EngineReport> list;
  for (const auto& [id, engine] : engines) list.emplace_back(engine).id = id;
  std::stable_sort(list.begin(), list.end(), [](const EngineReport& a, const EngineReport& b) {
    return EngineRank(a.id.name) < EngineRank(b.id.name);
  });
  return list;
}

std::vector<Neighbour> ListNeighbours(const DeviceObservation& seen, bool has_baseline) {
  std::vector<Neighbour> list;
  for (const auto& [key, holder] : seen.holders) {
    const bool present = holder.held_seconds > 0 || holder.busy.total() > 0;
    if (holder.own || holder.shared || !present) continue;
    Neighbour& neighbour = list.emplace_back(Neighbour{holder.name, holder.pid});
    if (holder.has_busy_time) neighbour.busy_seconds = holder.busy.total();
    neighbour.rose = has_baseline && holder.busy.AboveBaselineOrZero().IsSignificant(
                                         kNoticeableShare * seen.seen_seconds);
  }
  std::stable_sort(list.begin(), list.end(), [](const Neighbour& a, const Neighbour& b) {
    return std::tie(a.rose, a.busy_seconds) > std::tie(b.rose, b.busy_seconds);
  });
  if (list.size() > kMaxNeighbours) list.resize(kMaxNeighbours);
  return list;
}

DeviceReport BaseDeviceReport(const DeviceObservation& seen, bool has_baseline) {
  return {.device = seen.last.name,
          .kind = seen.last.kind,
          .model = seen.last.model,
          .engines = ListEngines(seen),
          .neighbours = ListNeighbours(seen, has_baseline)};
}

std::string_view SignalName(Signal signal) {
  constexpr std::array kNames = {"busy time", "awake time", "power", "interrupts"};
  return kNames[static_cast<size_t>(signal)];
}

std::string ReasonForNo(const DeviceReport& report, const Evidence& evidence,
                        const std::string& command) {
  for (const EngineReport& engine : report.engines) {
    if (engine.own_seconds >= kMinWorkSeconds) {
      return command + " used only the video or copy engines";
    }
  }
  if (evidence.holds) return command + " opened this device but ran nothing on it";
  if (report.opened) return command + " never opened this device";
  return evidence.awake_seconds == 0 ? "the device never woke up"
                                     : "the device did no work for " + command;
}

std::string ReasonForEstimate(Signal signal, const RunEvidence& found, const RunContext& run) {
  const bool shared = found.evidence.shared_seconds >= kMinWorkSeconds;
  const std::string subject =
      absl::StrCat("the device's ", SignalName(signal),
                   shared ? " (including time attributed to " + found.service + ")" : "");
  if (run.has_baseline) return subject + " rose above the baseline";
  return subject + " is attributed to " + run.command +
         (shared ? "" : ", because no other process accounts for it");
}

Explanation ExplainTooBrief(const DeviceObservation& seen, const RunEvidence& found,
                            const RunContext& run) {
  if (run.seen && seen.seen_seconds < 0.9 * run.wall_seconds) {
    return {"the device was missing for a part of the run", "See accelstat doctor."};
  }
  const bool long_run = run.wall_seconds >= 2 && found.evidence.holds;
  return {long_run ? run.command + " had the device open too briefly to measure"
                   : "the run was too short to measure",
          "Let the command repeat its work for a few seconds."};
}

// Adds to the live views' explanation why the baseline did not settle the doubt.
Explanation ExplainForRun(const Decision& decision, const DeviceObservation& seen,
                          const RunEvidence& found, const RunContext& run) {
  const Doubt doubt = decision.doubt.value_or(Doubt::kNoBusyTime);
  if (doubt == Doubt::kUnreadable) return {run.blind_spot, run.blind_spot_cure};
  if (doubt == Doubt::kTooBrief) return ExplainTooBrief(seen, found, run);
  if (doubt == Doubt::kConflict) {
    return {absl::StrCat("no work was counted for ", run.command, ", but the device's ",
                         SignalName(decision.signal.value_or(Signal::kBusyTime)), " rose"),
            "Run as root, so that every process is seen, and while nothing else uses the device."};
  }
  Explanation why = ExplainDoubt(doubt, seen.last, seen.sources);
  if (doubt == Doubt::kShared) why.cause = "the device's time is attributed to " + found.service;
  const Evidence& evidence = found.evidence;
  const bool has_signal = evidence.unattributed_seconds || evidence.awake_seconds ||
                          evidence.joules || evidence.interrupts || doubt == Doubt::kShared;
  if (decision.answer == Answer::kYes || !has_signal) return why;
  if (!run.has_baseline) {
    return {why.cause + ", and there is no baseline", "Start the work after a --baseline."};
  }
  if (evidence.contested) {
    return {absl::StrCat(why.cause, ", and ", found.rival, " may have started to use the device"),
            "Repeat the run while nothing else uses the device."};
  }
  if (doubt == Doubt::kUnattributed || doubt == Doubt::kShared) {
    return {why.cause + ", and any change was within the noise of the baseline",
            "Repeat the run while nothing else uses the device."};
  }
  if (doubt == Doubt::kNoBusyTime) why.cause += ", and its activity rose too little to show work";
  return why;
}

// Where each sample names one process, a command's share beside others is a binomial estimate.
// Returns three standard deviations, with two samples added to each side so that it is never 0.
double SamplingSpread(double own_seconds, double others_seconds) {
  constexpr double kSampleSeconds = 0.2;
  const double total = own_seconds + others_seconds + 4 * kSampleSeconds;
  const double share = (own_seconds + 2 * kSampleSeconds) / total;
  return 3 * std::sqrt(total * kSampleSeconds * share * (1 - share));
}

void AddEstimatedTime(const DeviceObservation& seen, const RunEvidence& found,
                      const RunContext& run, DeviceReport& report) {
  Increase increase = found.busy_increase;
  // The increase is a sum over cores, whereas a command's time is that of its busiest core.
  const bool has_cores = !report.engines.empty() && report.engines.front().id.core;
  const auto busiest = BusiestSeconds(report.engines, &EngineReport::device_seconds);
  if (has_cores && busiest) increase.amount = std::min(increase.amount, *busiest);
  if (HasSampledLoad(seen.last)) {
    increase.spread += kSampledLoadRelativeError * increase.amount + run.interval_seconds;
  }
  report.busy_seconds = ToEstimate(increase, run.has_baseline);
  // On a full device, the command may have displaced the load that was subtracted as baseline.
  double missed = seen.unattributed.baseline_rate() * seen.full_seconds;
  // The device's load may have been unknown for a part of the run.
  if (seen.unattributed.seconds() > 0) missed += seen.seen_seconds - seen.unattributed.seconds();
  if (missed > kMinWorkSeconds) report.unseen_seconds = increase.spread + missed;
}

void AddTime(const Decision& decision, const DeviceObservation& seen, const RunEvidence& found,
             const RunContext& run, DeviceReport& report) {
  if (decision.answer == Answer::kYes && decision.signal) {
    if (decision.signal == Signal::kBusyTime) {
      AddEstimatedTime(seen, found, run, report);
    } else if (decision.signal == Signal::kAwakeTime) {
      report.awake_seconds = ToEstimate(found.awake_increase, run.has_baseline);
    }
    return;
  }
  const std::optional<double> own = BusiestSeconds(report.engines, &EngineReport::own_seconds);
  if (!own || (decision.doubt && own < kMinWorkSeconds)) return;
  report.busy_seconds = {*own, Attribution::kOwn};
  const bool unbounded = decision.doubt && decision.doubt != Doubt::kLate;
  const double lost = std::max(run.longest_step_seconds, found.accounting.delay_seconds);
  report.unseen_seconds = unbounded ? run.wall_seconds : lost + found.stalled_seconds;
  if (found.accounting.sampling_seconds > 0 && !report.neighbours.empty() && own > 0) {
    const double spread = SamplingSpread(*own, found.evidence.others_seconds);
    report.busy_seconds = {*own, Attribution::kEstimate, spread};
    *report.unseen_seconds += spread;
  }
  report.incomplete = unbounded || found.stalled_seconds > *own;
}

void AddMemoryAndEnergy(const DeviceObservation& seen, DeviceReport& report) {
  if (seen.own_peak_bytes) {
    report.peak_memory_bytes = {static_cast<double>(*seen.own_peak_bytes), Attribution::kOwn};
  } else if (report.answer == Answer::kYes && seen.idle_bytes &&
             seen.peak_bytes > seen.idle_bytes) {
    report.peak_memory_bytes = {static_cast<double>(*seen.peak_bytes - *seen.idle_bytes)};
  }
  if (HasEnergy(seen) && report.answer != Answer::kNo) {
    const std::optional<Increase> increase = seen.energy.AboveBaseline();
    report.energy_joules =
        increase ? ToEstimate(*increase, true) : Figure{seen.energy.total(), Attribution::kDevice};
  }
}

// Returns whether the device may have begun to work for someone else, as it does for a client's
// server. That claims no work for the command, so a weaker sign is enough than for "yes".
bool WorkedForAnother(const DeviceReport& report, const Decision& decision,
                      const DeviceObservation& seen, const RunEvidence& found,
                      const RunContext& run) {
  if (!report.neighbours.empty() && report.neighbours.front().rose) return true;
  const Evidence& evidence = found.evidence;
  if (evidence.holds) return false;
  const Rises& rises = evidence.rises;
  if (rises.busy_seconds >= kMinWorkSeconds || decision.signal) return true;
  // The busy time cannot rise if it was unknown during the baseline, or if the device is full.
  const bool could_rise =
      seen.unattributed.AboveBaseline() && seen.full_seconds < evidence.seconds / 2;
  if (evidence.unattributed_seconds && !found.accounting.busy_misses_work && could_rise)
    return false;
  // Video that has a part of its own does not keep the other parts awake.
  const double explained = found.accounting.media_parts.empty() ? rises.counted_seconds : 0;
  const double noise = kNoticeableShare * evidence.seconds + 2 * found.accounting.wake_seconds;
  if (rises.awake_seconds - explained > noise) return true;
  // A rival whose work no source shows may have started, unless the device slept.
  const bool slept = !found.accounting.awake_misses_work && evidence.awake_seconds &&
                     *evidence.awake_seconds <= std::min(noise, evidence.seconds / 2);
  return run.has_baseline && evidence.contested && !slept;
}

// The samples cover a little more than the run, and an estimate can overshoot.
void LimitTimes(double wall_seconds, DeviceReport& report) {
  for (std::optional<Figure>* time : {&report.busy_seconds, &report.awake_seconds}) {
    if (*time) (*time)->value = std::min((*time)->value, wall_seconds);
  }
  for (EngineReport& engine : report.engines) {
    for (std::optional<double>* time : {&engine.own_seconds, &engine.device_seconds}) {
      if (*time) *time = std::min(**time, wall_seconds);
    }
  }
  for (Neighbour& neighbour : report.neighbours) {
    std::optional<double>& time = neighbour.busy_seconds;
    if (time) time = std::min(*time, wall_seconds);
  }
}

}  // namespace

DeviceReport JudgeDevice(const DeviceObservation& seen, const RunContext& run) {
  const RunEvidence found = GatherEvidence(seen, run);
  const Evidence& evidence = found.evidence;
  const Decision decision = Decide(found.accounting, evidence);
  DeviceReport report = BaseDeviceReport(seen, run.has_baseline);
  report.answer = decision.answer;
  if (evidence.holds || !(evidence.unreadable || found.accounting.users_hidden)) {
    report.opened = evidence.holds;
  }
  AddTime(decision, seen, found, run, report);
  LimitTimes(run.wall_seconds, report);
  if (decision.answer != Answer::kYes && run.idle &&
      WorkedForAnother(report, decision, seen, found, run)) {
    report.answer = Answer::kElsewhere;
    report.reason = "another process started using this device, perhaps for " + run.command;
    report.cure = "Use --attach on that process.";
  } else if (decision.answer == Answer::kNo) {
    report.reason = ReasonForNo(report, evidence, run.command);
  } else if (decision.answer == Answer::kYes && decision.signal) {
    report.reason = ReasonForEstimate(*decision.signal, found, run);
    if (!report.busy_seconds) report.cure = ExplainForRun(decision, seen, found, run).cure;
  } else if (decision.answer == Answer::kCannotTell || report.incomplete) {
    const Explanation why = ExplainForRun(decision, seen, found, run);
    std::tie(report.reason, report.cure) = std::tie(why.cause, why.cure);
  }
  AddMemoryAndEnergy(seen, report);
  return report;
}

DeviceReport SummariseDevice(const DeviceObservation& seen) {
  DeviceReport report = BaseDeviceReport(seen, /*has_baseline=*/false);
  const auto device_figure = [](double value) { return Figure{value, Attribution::kDevice}; };
  const std::optional<double> busy = BusiestSeconds(report.engines, &EngineReport::device_seconds);
  if (busy && seen.seen_seconds > 0) report.busy_seconds = device_figure(*busy);
  if (IsKnown(seen.awake, seen)) report.awake_seconds = device_figure(seen.awake.total());
  if (HasEnergy(seen)) report.energy_joules = device_figure(seen.energy.total());
  if (seen.peak_bytes) {
    report.peak_memory_bytes = device_figure(static_cast<double>(*seen.peak_bytes));
    if (MainMemory(seen.last).basis == Basis::kClients) {
      report.peak_memory_bytes->attribution = Attribution::kEstimate;
    }
  }
  const RunEvidence found = GatherDeviceEvidence(seen);
  const Decision decision = Decide(found.accounting, found.evidence);
  report.answer = decision.answer;
  report.incomplete = decision.doubt == Doubt::kUnreadable;
  if (report.incomplete) {
    report.reason = "the load omits processes that cannot be read, or whose time is not counted";
    report.cure = "See accelstat doctor on the recorded machine.";
  } else if (decision.answer == Answer::kCannotTell) {
    report.reason = "the device's load is unknown";
    report.cure = ExplainDoubt(Doubt::kNoBusyTime, seen.last, seen.sources).cure;
  } else if (!report.busy_seconds) {
    report.reason =
        found.evidence.awake_seconds ? "the device never woke up" : "the device was idle";
  }
  return report;
}

}  // namespace accelstat
