#include "exporter/analysis/attribution.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

constexpr size_t kMaxNeighbours = 20;

// A load that is sampled once a second can miss a run shorter than this.
constexpr double kShortestSampledSeconds = 2;

// Allowed mismatch between a device's busy time and the sum over its clients. The two are read at
// different instants and do not always count the same work.
constexpr double kAttributionError = 0.05;

constexpr double kMinJoules = 0.001;

// Returns whether `counter` was readable for nearly all of the time that the device was present.
bool IsKnown(const BaselinedCounter& counter, const DeviceObservation& seen) {
  return counter.seconds() > 0 && counter.seconds() >= 0.9 * seen.seen_seconds;
}

bool HasEnergy(const DeviceObservation& seen) {
  return IsKnown(seen.energy, seen) && !seen.energy_stalled;
}

bool HasBasis(const Device& device, Basis basis) {
  if (device.engines.empty()) return basis == Basis::kClients;
  return std::any_of(device.engines.begin(), device.engines.end(), [&](const Engine& engine) {
    return engine.basis == basis && engine.id.RunsModels();
  });
}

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
    // The threshold ignores a compositor's extra work when the command prints.
    neighbour.rose =
        has_baseline && holder.busy.AboveBaselineOrZero().IsSignificant(0.05 * seen.seen_seconds);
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

class DeviceJudge {
 public:
  DeviceJudge(const DeviceObservation& seen, const RunContext& run)
      : seen_(seen), run_(run), report_(BaseDeviceReport(seen, run.has_baseline)) {
    for (const auto& [key, holder] : seen.holders) {
      if (holder.own) {
        opened_ = true;
        own_time_known_ = own_time_known_ || holder.has_busy_time;
        own_executions_ += holder.executions;
        held_seconds_ = std::max(held_seconds_, holder.held_seconds);
      } else if (holder.shared) {
        service_ = holder.name;
        shared_seconds_ += holder.busy.total();
        shared_increase_ += holder.busy.AboveBaselineOrZero();
      } else {
        others_seconds_ += holder.busy.total();
        has_untimed_holder_ =
            has_untimed_holder_ || (!holder.has_busy_time && holder.held_seconds > 0);
      }
    }
    const bool holders_hidden = seen.users_hidden || !run.blind_spot.empty();
    may_be_used_ = opened_ || holders_hidden || !service_.empty();
    // A sum over clients is useless if it omits a client that is hidden or has no busy time.
    has_busy_time_ =
        IsKnown(seen.unattributed, seen) && !(HasBasis(seen.last, Basis::kClients) &&
                                              (holders_hidden || (opened_ && !own_time_known_)));
    if (opened_ || !holders_hidden) report_.opened = opened_;
  }

  DeviceReport Decide() && {
    std::tie(report_.answer, report_.reason) = AnswerAndReason();
    if (report_.answer == Answer::kNo) report_.awake_seconds.reset();
    if (seen_.own_peak_bytes) {
      report_.peak_memory_bytes = {static_cast<double>(*seen_.own_peak_bytes), Attribution::kOwn};
    } else if (report_.answer == Answer::kYes && seen_.idle_bytes &&
               seen_.peak_bytes > seen_.idle_bytes) {
      report_.peak_memory_bytes = {static_cast<double>(*seen_.peak_bytes - *seen_.idle_bytes)};
    }
    if (HasEnergy(seen_) && report_.answer != Answer::kNo) {
      const std::optional<Increase> increase = seen_.energy.AboveBaseline();
      report_.energy_joules = increase ? ToEstimate(*increase, true)
                                       : Figure{seen_.energy.total(), Attribution::kDevice};
    }
    return std::move(report_);
  }

 private:
  bool NeverWoke() const {
    return IsKnown(seen_.awake, seen_) && seen_.awake.total() < kMinWorkSeconds;
  }

  // Returns whether, lacking a baseline, only the command can explain the unattributed activity.
  bool IsOnlyCandidate() const {
    return !run_.has_baseline && opened_ && !has_untimed_holder_ && !seen_.users_hidden;
  }

  std::optional<Increase> BusyIncrease() const {
    std::optional<Increase> increase = seen_.unattributed.AboveBaseline();
    if (!increase && IsOnlyCandidate()) {
      increase = seen_.unattributed.AboveBaselineOrZero();
      if (run_.attached) increase->amount += seen_.unattributed.unreported();
    }
    if (!increase && shared_seconds_ > 0) increase.emplace();
    if (!increase) return std::nullopt;
    *increase += shared_increase_;
    // If the command's time is counted, only its last moment before exit can be unattributed.
    increase->spread += others_seconds_ * (own_time_known_ ? 1 : kAttributionError);
    return increase;
  }

  // For a device without busy time, returns the name of a counter that rose, or "" if none did.
  std::string_view FindIndirectEvidence() {
    const auto rose = [&](const BaselinedCounter& counter, double minimum) {
      return counter.AboveBaseline().value_or(Increase()).IsSignificant(minimum);
    };
    if (others_seconds_ >= kMinWorkSeconds) return "";
    const bool slept = seen_.awake.total() < 0.98 * seen_.awake.seconds();
    if (rose(seen_.awake, kMinWorkSeconds) || (IsOnlyCandidate() && slept && !NeverWoke())) {
      report_.awake_seconds = ToEstimate(seen_.awake.AboveBaselineOrZero(), run_.has_baseline);
      return "awake time";
    }
    if (HasEnergy(seen_) && !NeverWoke() && rose(seen_.energy, kMinJoules)) return "power";
    return rose(seen_.interrupts, 1) ? "interrupts" : "";
  }

  // Returns whether the device did nothing beyond the known work of other processes.
  bool IsQuiet() const {
    if (has_busy_time_) {
      return seen_.unattributed.total() + shared_seconds_ <
             kMinWorkSeconds + kAttributionError * others_seconds_;
    }
    if (IsKnown(seen_.awake, seen_)) return false;
    if (HasEnergy(seen_)) return seen_.energy.total() < kMinJoules;
    return IsKnown(seen_.interrupts, seen_) && seen_.interrupts.total() == 0;
  }

  std::string ReasonForNo() const {
    for (const EngineReport& engine : report_.engines) {
      if (engine.own_seconds >= kMinWorkSeconds) {
        return run_.command + " used only the video or copy engines";
      }
    }
    if (opened_) return run_.command + " opened this device but ran nothing on it";
    if (report_.opened) return run_.command + " never opened this device";
    return NeverWoke() ? "the device never woke up" : "the device did no work for " + run_.command;
  }

  std::pair<Answer, std::string> AnswerAndReason() {
    const std::optional<double> own = BusiestSeconds(report_.engines, &EngineReport::own_seconds);
    if (own) report_.busy_seconds = {*own, Attribution::kOwn};
    if (own >= kMinWorkSeconds || own_executions_ > 0) return {Answer::kYes, ""};
    const bool readable = IsKnown(seen_.unattributed, seen_) || IsKnown(seen_.awake, seen_) ||
                          HasEnergy(seen_) || IsKnown(seen_.interrupts, seen_);
    if (!readable || seen_.seen_seconds < 0.9 * run_.wall_seconds) {
      return {Answer::kCannotTell, "the device's activity cannot be read: see accelstat doctor"};
    }

    // An engine may first appear during the run, when it gets its first job.
    const std::optional<Increase> busy =
        has_busy_time_ || shared_seconds_ > 0 ? BusyIncrease() : std::nullopt;
    const bool busy_rose = busy && busy->IsSignificant(kMinWorkSeconds);
    const std::string_view evidence = busy_rose ? "busy time" : busy ? "" : FindIndirectEvidence();
    const bool unexplained =
        opened_ || !service_.empty() || seen_.users_hidden || !has_untimed_holder_;
    if (!evidence.empty() && may_be_used_ && unexplained) {
      report_.busy_seconds.reset();
      if (busy_rose) report_.busy_seconds = ToEstimate(*busy, run_.has_baseline);
      return {Answer::kYes, ReasonForEstimate(evidence)};
    }
    report_.awake_seconds.reset();

    const bool neighbour_rose = !report_.neighbours.empty() && report_.neighbours.front().rose;
    const double shortest = 3 * run_.interval_seconds;
    if (run_.idle && (neighbour_rose || !evidence.empty())) {
      return {Answer::kElsewhere,
              "another process started using this device, perhaps for " + run_.command};
    }
    if (!run_.seen || run_.wall_seconds < shortest) {
      return {Answer::kCannotTell, "the run was too short to measure"};
    }
    if (!may_be_used_) return {Answer::kNo, ReasonForNo()};
    if (opened_ && !seen_.last.uncounted_work.empty() && !NeverWoke()) {
      return {Answer::kCannotTell, "the driver does not count " + seen_.last.uncounted_work};
    }
    if (!NeverWoke() && HasBasis(seen_.last, Basis::kSampled) &&
        run_.wall_seconds < kShortestSampledSeconds) {
      return {Answer::kCannotTell, "the run was too short for a device whose load is only sampled"};
    }
    const bool brief = opened_ && held_seconds_ < shortest;
    const bool counted_nothing = own_time_known_ && run_.blind_spot.empty() && shared_seconds_ == 0;
    if (NeverWoke() || (IsQuiet() && !(brief && HasBasis(seen_.last, Basis::kClients))) ||
        (counted_nothing && !brief)) {
      return {Answer::kNo, ReasonForNo()};
    }
    return {Answer::kCannotTell, ReasonForCannotTell(brief)};
  }

  std::string ReasonForEstimate(std::string_view evidence) const {
    const std::string subject =
        absl::StrCat("the device's ", evidence,
                     service_.empty() ? "" : " (including time attributed to " + service_ + ")");
    if (run_.has_baseline) return subject + " rose above the baseline";
    return subject + " is attributed to " + run_.command +
           (service_.empty() ? ", because no other process accounts for it" : "");
  }

  std::string ReasonForCannotTell(bool brief) const {
    if (!run_.blind_spot.empty()) return run_.blind_spot;
    if (brief) return run_.command + " had the device open too briefly to measure";
    if (!has_busy_time_ && IsKnown(seen_.unattributed, seen_))
      return "the driver does not show per-process busy time";
    if (!run_.has_baseline) return "per-process busy time is unknown, and there is no --baseline";
    return "any change was within the noise of the baseline";
  }

  const DeviceObservation& seen_;
  const RunContext& run_;
  DeviceReport report_;
  bool opened_ = false;
  bool own_time_known_ = false;
  double own_executions_ = 0;
  double held_seconds_ = 0;
  std::string service_;  // The app or service that the command's work is attributed to, if any.
  double shared_seconds_ = 0;
  Increase shared_increase_;
  double others_seconds_ = 0;
  bool has_untimed_holder_ = false;  // Another process with unknown busy time holds the device.
  bool may_be_used_ = false;
  bool has_busy_time_ = false;
};

}  // namespace

DeviceReport JudgeDevice(const DeviceObservation& seen, const RunContext& run) {
  return DeviceJudge(seen, run).Decide();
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
  const bool partial = HasBasis(seen.last, Basis::kClients) && seen.last.clients_incomplete;
  const bool slept = report.awake_seconds && report.awake_seconds->value < kMinWorkSeconds;
  if (report.busy_seconds && (*busy >= kMinWorkSeconds || !partial)) {
    report.answer = *busy >= kMinWorkSeconds ? Answer::kYes : Answer::kNo;
  } else {
    report.answer = slept ? Answer::kNo : Answer::kCannotTell;
    report.reason = slept ? "the device never woke up" : "the device's load is unknown";
  }
  if (partial && !slept) report.reason = "the load omits processes that cannot be read";
  return report;
}

}  // namespace accelstat
