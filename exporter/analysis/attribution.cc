#include "exporter/analysis/attribution.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

constexpr size_t kMaxNeighbours = 20;

// A load figure that comes once a second says nothing of a shorter run.
constexpr double kShortestSampledSeconds = 2;

// A device's own count and its clients' are not read at one instant, nor always of the same thing.
constexpr double kBillingError = 0.05;

constexpr double kMinJoules = 0.001;

bool IsKnown(const BaselinedCounter& signal, const DeviceObservation& seen) {
  return signal.seconds() > 0 && signal.seconds() >= 0.9 * seen.seen_seconds;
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

Figure Estimated(const Rise& rise, bool has_baseline) {
  return {rise.amount, Attribution::kEstimate,
          has_baseline ? std::optional(rise.spread) : std::nullopt};
}

std::optional<double> BusiestOf(const std::vector<EngineReport>& engines,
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
    if (holder.billed) neighbour.busy_seconds = holder.busy.total();
    // A compositor does a little more whenever a command prints.
    neighbour.rose =
        has_baseline && holder.busy.AboveBaselineOrZero().IsClear(0.05 * seen.seen_seconds);
  }
  std::stable_sort(list.begin(), list.end(), [](const Neighbour& a, const Neighbour& b) {
    return std::tie(a.rose, a.busy_seconds) > std::tie(b.rose, b.busy_seconds);
  });
  if (list.size() > kMaxNeighbours) list.resize(kMaxNeighbours);
  return list;
}

DeviceReport Outline(const DeviceObservation& seen, bool has_baseline) {
  return {.device = seen.last.name,
          .kind = seen.last.kind,
          .model = seen.last.model,
          .engines = ListEngines(seen),
          .neighbours = ListNeighbours(seen, has_baseline)};
}

class Judge {
 public:
  Judge(const DeviceObservation& seen, const Circumstances& run)
      : seen_(seen), run_(run), report_(Outline(seen, run.has_baseline)) {
    for (const auto& [key, holder] : seen.holders) {
      if (holder.own) {
        opened_ = true;
        own_billed_ = own_billed_ || holder.billed;
        own_executions_ += holder.executions;
        held_seconds_ = std::max(held_seconds_, holder.held_seconds);
      } else if (holder.shared) {
        go_between_ = holder.name;
        shared_seconds_ += holder.busy.total();
        shared_rise_ += holder.busy.AboveBaselineOrZero();
      } else {
        others_seconds_ += holder.busy.total();
        has_rival_ = has_rival_ || (!holder.billed && holder.held_seconds > 0);
      }
    }
    const bool out_of_sight = seen.users_hidden || !run.gap.empty();
    may_be_its_ = opened_ || out_of_sight || !go_between_.empty();
    // A sum over clients has nothing of one that is missed or whose time is unknown.
    has_busy_ = IsKnown(seen.unbilled, seen) && !(HasBasis(seen.last, Basis::kClients) &&
                                                  (out_of_sight || (opened_ && !own_billed_)));
    if (opened_ || !out_of_sight) report_.opened = opened_;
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
      const std::optional<Rise> rise = seen_.energy.AboveBaseline();
      report_.energy_joules =
          rise ? Estimated(*rise, true) : Figure{seen_.energy.total(), Attribution::kDevice};
    }
    return std::move(report_);
  }

 private:
  bool NeverWoke() const {
    return IsKnown(seen_.awake, seen_) && seen_.awake.total() < kMinWorkSeconds;
  }

  // Without a baseline, what a device does is taken for the work of its only holder.
  bool IsAlone() const {
    return !run_.has_baseline && opened_ && !has_rival_ && !seen_.users_hidden;
  }

  std::optional<Rise> BusyRise() const {
    std::optional<Rise> rise = seen_.unbilled.AboveBaseline();
    if (!rise && IsAlone()) {
      rise = seen_.unbilled.AboveBaselineOrZero();
      if (run_.attached) rise->amount += seen_.unbilled.unreported();
    }
    if (!rise && shared_seconds_ > 0) rise.emplace();
    if (!rise) return std::nullopt;
    *rise += shared_rise_;
    // Where the command's time is billed, more of it can hide only in the moment before its exit.
    rise->spread += others_seconds_ * (own_billed_ ? 1 : kBillingError);
    return rise;
  }

  // The sign of work that rose, on a device without a busy figure. Empty if none did.
  std::string_view SignOfWork() {
    const auto rose = [&](const BaselinedCounter& signal, double least) {
      const std::optional<Rise> rise = signal.AboveBaseline();
      return rise ? rise->IsClear(least) : false;
    };
    if (others_seconds_ >= kMinWorkSeconds) return "";
    const bool slept = seen_.awake.total() < 0.98 * seen_.awake.seconds();
    if (rose(seen_.awake, kMinWorkSeconds) || (IsAlone() && slept && !NeverWoke())) {
      report_.awake_seconds = Estimated(seen_.awake.AboveBaselineOrZero(), run_.has_baseline);
      return "awake time";
    }
    if (HasEnergy(seen_) && !NeverWoke() && rose(seen_.energy, kMinJoules)) return "power";
    return rose(seen_.interrupts, 1) ? "interrupts" : "";
  }

  // It did nothing at all that is not known to be another process's.
  bool IsQuiet() const {
    if (has_busy_) {
      return seen_.unbilled.total() + shared_seconds_ <
             kMinWorkSeconds + kBillingError * others_seconds_;
    }
    if (IsKnown(seen_.awake, seen_)) return false;
    if (HasEnergy(seen_)) return seen_.energy.total() < kMinJoules;
    return IsKnown(seen_.interrupts, seen_) && seen_.interrupts.total() == 0;
  }

  std::string WhyNot() const {
    for (const EngineReport& engine : report_.engines) {
      if (engine.own_seconds >= kMinWorkSeconds) {
        return "it used only its engines for video or copies";
      }
    }
    if (opened_) return "it opened it and left it idle";
    if (report_.opened) return "it never opened it";
    return NeverWoke() ? "the device never woke" : "the device did no work for it";
  }

  std::pair<Answer, std::string> AnswerAndReason() {
    const std::optional<double> own = BusiestOf(report_.engines, &EngineReport::own_seconds);
    if (own) report_.busy_seconds = {*own, Attribution::kOwn};
    if (own >= kMinWorkSeconds || own_executions_ > 0) return {Answer::kYes, ""};
    const bool readable = IsKnown(seen_.unbilled, seen_) || IsKnown(seen_.awake, seen_) ||
                          HasEnergy(seen_) || IsKnown(seen_.interrupts, seen_);
    if (!readable || seen_.seen_seconds < 0.9 * run_.wall_seconds) {
      return {Answer::kCannotTell, "its activity cannot be read: see accelstat doctor"};
    }

    // An engine can also turn up in the course of the run, with its first work.
    const std::optional<Rise> busy = has_busy_ || shared_seconds_ > 0 ? BusyRise() : std::nullopt;
    const bool busy_rose = busy && busy->IsClear(kMinWorkSeconds);
    const std::string_view sign = busy_rose ? "busy time" : busy ? "" : SignOfWork();
    const bool unexplained = opened_ || !go_between_.empty() || seen_.users_hidden || !has_rival_;
    if (!sign.empty() && may_be_its_ && unexplained) {
      report_.busy_seconds.reset();
      if (busy_rose) report_.busy_seconds = Estimated(*busy, run_.has_baseline);
      return {Answer::kYes, WhyEstimated(sign)};
    }
    report_.awake_seconds.reset();

    const bool neighbour_rose = !report_.neighbours.empty() && report_.neighbours.front().rose;
    const double shortest = 3 * run_.interval_seconds;
    if (run_.idle && (neighbour_rose || !sign.empty())) {
      return {Answer::kElsewhere, "another process began to work it, perhaps for the command"};
    }
    if (!run_.seen || run_.wall_seconds < shortest) {
      return {Answer::kCannotTell, "the run was too short to see"};
    }
    if (!may_be_its_) return {Answer::kNo, WhyNot()};
    if (opened_ && !seen_.last.uncounted_work.empty() && !NeverWoke()) {
      return {Answer::kCannotTell, "its driver does not count " + seen_.last.uncounted_work};
    }
    if (!NeverWoke() && HasBasis(seen_.last, Basis::kSampled) &&
        run_.wall_seconds < kShortestSampledSeconds) {
      return {Answer::kCannotTell, "the run was too short for a load that is only sampled"};
    }
    const bool brief = opened_ && held_seconds_ < shortest;
    const bool billed_nothing = own_billed_ && run_.gap.empty() && shared_seconds_ == 0;
    if (NeverWoke() || (IsQuiet() && !(brief && HasBasis(seen_.last, Basis::kClients))) ||
        (billed_nothing && !brief)) {
      return {Answer::kNo, WhyNot()};
    }
    return {Answer::kCannotTell, WhyUnknown(brief)};
  }

  std::string WhyEstimated(std::string_view sign) const {
    const std::string through = go_between_.empty() ? "" : ", with that billed to " + go_between_;
    if (run_.has_baseline) return absl::StrCat("its ", sign, " rose above the baseline", through);
    return absl::StrCat(
        "its ", sign, through,
        through.empty() ? " is taken for that of its only holder" : ", is taken for the command's");
  }

  std::string WhyUnknown(bool brief) const {
    if (!run_.gap.empty()) return run_.gap;
    if (brief) return "it held the device too briefly to see";
    if (!has_busy_ && IsKnown(seen_.unbilled, seen_))
      return "its driver does not show the time of each user";
    if (!run_.has_baseline) return "no process is billed for its work, and there is no --baseline";
    return "any change was within the noise of the baseline";
  }

  const DeviceObservation& seen_;
  const Circumstances& run_;
  DeviceReport report_;
  bool opened_ = false;
  bool own_billed_ = false;
  double own_executions_ = 0;
  double held_seconds_ = 0;
  std::string go_between_;  // An app or a service that is billed for the command, if any is.
  double shared_seconds_ = 0;
  Rise shared_rise_;
  double others_seconds_ = 0;
  bool has_rival_ = false;  // Another holder, whose time is unknown.
  bool may_be_its_ = false;
  bool has_busy_ = false;
};

}  // namespace

DeviceReport JudgeDevice(const DeviceObservation& seen, const Circumstances& run) {
  return Judge(seen, run).Decide();
}

DeviceReport SummariseDevice(const DeviceObservation& seen) {
  DeviceReport report = Outline(seen, /*has_baseline=*/false);
  const auto whole = [](double value) { return Figure{value, Attribution::kDevice}; };
  const std::optional<double> busy = BusiestOf(report.engines, &EngineReport::device_seconds);
  if (busy && seen.seen_seconds > 0) report.busy_seconds = whole(*busy);
  if (IsKnown(seen.awake, seen)) report.awake_seconds = whole(seen.awake.total());
  if (HasEnergy(seen)) report.energy_joules = whole(seen.energy.total());
  if (seen.peak_bytes) {
    report.peak_memory_bytes = whole(static_cast<double>(*seen.peak_bytes));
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
    report.reason = slept ? "it never woke" : "its load is unknown";
  }
  if (partial && !slept) report.reason = "the load of processes that cannot be read is missing";
  return report;
}

}  // namespace accelstat
