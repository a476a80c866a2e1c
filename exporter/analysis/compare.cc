#include "exporter/analysis/compare.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "exporter/analysis/compare_operators.h"
#include "exporter/report/figures.h"
#include "exporter/report/phrases.h"
#include "exporter/views/summary.h"
#include "profiles/shares.h"
#include "util/text.h"

namespace accelstat {
namespace {

// Returns nullopt if the profile does not say where every node ran.
std::optional<uint64_t> NodesOnCpu(const profiles::Profile& profile) {
  if (profile.model_nodes) return profile.model_nodes->on_cpu;
  if (profile.nodes.empty()) return std::nullopt;
  uint64_t nodes = 0;
  for (const profiles::Entry& entry : profile.devices) {
    if (entry.place == profiles::Place::kUnknown) return std::nullopt;
    if (entry.place == profiles::Place::kCpu) nodes += entry.nodes;
  }
  return nodes;
}

// Gathers the figures of two reports into rows, in the order of the calls for the first report.
class FigureTable {
 public:
  void AddReport(const Report& report, std::optional<ComparedValue> ComparedFigure::*side);

  std::vector<ComparedFigure> Take() { return std::move(rows_); }

 private:
  void AddValue(std::string_view figure, std::string_view label, std::string_view unit,
                ComparedValue value);
  void AddNumber(std::string_view figure, std::string_view label, std::string_view unit,
                 std::optional<double> value, bool estimate = false);
  void AddFigure(std::string_view figure, std::string_view label, std::string_view unit,
                 const std::optional<Figure>& value);
  void AddProfile(const profiles::Profile& profile);
  void AddExecutions(const std::optional<Executions>& executions);
  void AddDevices(const std::vector<DeviceReport>& devices, double seconds);
  void AddPhase(const PhaseReport& phase);

  std::vector<ComparedFigure> rows_;
  size_t next_ = 0;  // Where a new row goes, which is after the row of the last call.
  std::optional<ComparedValue> ComparedFigure::*side_ = nullptr;
  // What the next figures are about.
  std::string phase_;
  std::string device_;
};

void FigureTable::AddValue(std::string_view figure, std::string_view label, std::string_view unit,
                           ComparedValue value) {
  auto row = absl::c_find_if(rows_, [&](const ComparedFigure& one) {
    return one.figure == figure && one.phase == phase_ && one.device == device_;
  });
  if (row == rows_.end()) {
    const std::string full_label = absl::StrCat(phase_, phase_.empty() ? "" : ": ", device_,
                                                device_.empty() ? "" : " ", label);
    row = rows_.insert(rows_.begin() + static_cast<ptrdiff_t>(next_),
                       {std::string(figure), full_label, phase_, device_, std::string(unit)});
  }
  (*row).*side_ = std::move(value);
  next_ = static_cast<size_t>(row - rows_.begin()) + 1;
}

void FigureTable::AddNumber(std::string_view figure, std::string_view label, std::string_view unit,
                            std::optional<double> value, bool estimate) {
  if (value) AddValue(figure, label, unit, {.value = value, .estimate = estimate});
}

void FigureTable::AddFigure(std::string_view figure, std::string_view label, std::string_view unit,
                            const std::optional<Figure>& value) {
  if (!value) return;
  AddValue(figure, label, unit,
           {value->value, "", value->attribution == Attribution::kEstimate, value->spread});
}

void FigureTable::AddProfile(const profiles::Profile& profile) {
  AddNumber("time_per_run", "time per run", "seconds", profile.run_seconds);
  AddNumber("warm_up", "warm-up", "seconds", profile.warm_up_seconds);
  const std::optional<profiles::CpuShare> share = profiles::CpuShareOf(profile);
  if (share && share->unknown < 1) {
    AddValue("cpu_share", "operator time on the CPU", "ratio",
             {.value = share->cpu,
              .estimate = IsForecast(profile.unit),
              .unseen = share->unknown > 0 ? std::optional(share->unknown) : std::nullopt});
  }
  const bool per_run = HasTimesPerRun(profile);
  if (share && profile.unit == profiles::Unit::kSeconds) {
    AddNumber(per_run ? "operator_time_per_run" : "operator_time",
              per_run ? "operator time per run" : "operator time", "seconds",
              profiles::OperatorCost(profile));
  }
  if (const std::optional<uint64_t> nodes = NodesOnCpu(profile)) {
    const std::string what = profile.unit == profiles::Unit::kLayers ? "layers" : "nodes";
    AddNumber(what + "_on_cpu", what + " on the CPU", "count", nodes);
  }
  std::map<std::string, double> bytes;
  for (const profiles::Buffer& buffer : profile.buffers) bytes[buffer.device] += buffer.bytes;
  for (const auto& [device, sum] : bytes) {
    device_ = device;
    AddNumber("buffers", "buffers", "bytes", sum);
  }
  device_.clear();
}

void FigureTable::AddExecutions(const std::optional<Executions>& executions) {
  if (!executions) return;
  for (const auto& [result, count] : executions->counts) {
    AddNumber("executions_" + result, "runs " + result, "count", count);
  }
  for (const Latency& one : executions->latencies) {
    if (one.percentile != "p50" && one.percentile != "p99") continue;
    AddNumber(absl::StrCat("latency_", one.scope, "_", one.percentile),
              absl::StrCat(one.scope, " latency ", one.percentile), "seconds", one.seconds);
  }
}

void FigureTable::AddDevices(const std::vector<DeviceReport>& devices, double seconds) {
  for (const DeviceReport& device : devices) {
    device_ = device.device;
    AddValue("used", "used", "", {.text = AnswerInWords(device.answer)});
    if (device.busy_seconds && seconds > 0) {
      const Figure& busy = *device.busy_seconds;
      ComparedValue load{.value = std::min(busy.value / seconds, 1.0),
                         .estimate = busy.attribution == Attribution::kEstimate};
      if (busy.spread) load.spread = *busy.spread / seconds;
      if (device.unseen_seconds) load.unseen = *device.unseen_seconds / seconds;
      if (!load.unseen && device.incomplete) load.unseen = 1 - *load.value;
      if (device.answer != Answer::kNo) AddValue("load", "load", "ratio", load);
    }
    AddFigure("peak_memory", "peak memory", "bytes", device.peak_memory_bytes);
    // Energy with the idle power in it cannot be compared with energy without.
    const bool whole =
        device.energy_joules && device.energy_joules->attribution == Attribution::kDevice;
    AddFigure(whole ? "total_energy" : "energy", whole ? "energy, with idle" : "energy", "joules",
              device.energy_joules);
    AddExecutions(device.executions);
  }
  device_.clear();
}

void FigureTable::AddPhase(const PhaseReport& phase) {
  phase_ = phase.name;
  AddNumber("wall", "time", "seconds", phase.seconds, phase.approximate);
  AddNumber("time_per_inference", "time per inference", "seconds", phase.seconds_per_inference,
            phase.approximate);
  AddFigure("energy_per_inference", "energy per inference", "joules", phase.joules_per_inference);
  AddDevices(phase.devices, phase.seconds);
  phase_.clear();
}

void FigureTable::AddReport(const Report& report,
                            std::optional<ComparedValue> ComparedFigure::*side) {
  side_ = side;
  next_ = 0;
  AddNumber("wall", "wall time", "seconds", report.wall_seconds);
  if (const std::optional<CommandReport>& command = report.command) {
    if (command->cpu) AddNumber("cpu", "CPU time", "seconds", TotalSeconds(command->cpu));
    AddNumber("peak_resident", "peak resident", "bytes", command->peak_resident_bytes);
    AddExecutions(command->executions);
  }
  AddDevices(report.devices, report.wall_seconds.value_or(0));
  for (const PhaseReport& phase : report.phases) {
    // A command that marks a phase at once has no time before it to speak of.
    if (&phase != &report.phases.front() || !phase.approximate) AddPhase(phase);
  }
  if (report.profile) AddProfile(*report.profile);
}

void SetChange(ComparedFigure& figure) {
  if (!figure.before || !figure.after || !figure.before->value || !figure.after->value) return;
  const auto low = [](const ComparedValue& v) { return *v.value - v.spread.value_or(0); };
  const auto high = [](const ComparedValue& v) {
    return *v.value + v.unseen.value_or(v.spread.value_or(0));
  };
  const ComparedValue& before = *figure.before;
  const ComparedValue& after = *figure.after;
  const bool exact = low(before) == high(before) && low(after) == high(after);
  figure.within_spread = !exact && low(before) <= high(after) && low(after) <= high(before);
  if (!figure.within_spread && before.value > 0) figure.change = *after.value / *before.value - 1;
}

std::vector<ComparedFigure> CompareFigures(const Report& before, const Report& after) {
  FigureTable table;
  table.AddReport(before, &ComparedFigure::before);
  table.AddReport(after, &ComparedFigure::after);
  std::vector<ComparedFigure> figures = table.Take();
  for (ComparedFigure& figure : figures) SetChange(figure);
  // In a phase, a device's row says something only if one of the two runs used the device.
  std::erase_if(figures, [](const ComparedFigure& one) {
    const auto used = [](const auto& side) { return side && side->text == "yes"; };
    return one.figure == "used" && !one.phase.empty() && !used(one.before) && !used(one.after);
  });
  return figures;
}

void WarnAboutRuns(const Report& before, const Report& after, Strings& warnings) {
  if (before.machine && after.machine && DescribeMachine(before) != DescribeMachine(after)) {
    warnings.push_back(absl::StrCat("the machines differ. Before: ", DescribeMachine(before),
                                    ". After: ", DescribeMachine(after), "."));
  } else if (before.wall_seconds && after.wall_seconds &&
             !absl::c_equal(before.devices, after.devices, [](const auto& a, const auto& b) {
               return a.device == b.device && a.model == b.model;
             })) {
    warnings.emplace_back("the machines differ: they do not have the same devices.");
  }
  if (before.command && after.command && before.command->name != after.command->name) {
    warnings.push_back(absl::StrCat("the commands differ: ", before.command->name, ", then ",
                                    after.command->name, "."));
  }
  for (const Report* report : {&before, &after}) {
    const char* const which = report == &before ? "first" : "second";
    if (report->command && report->command->exit_status > 0) {
      warnings.push_back(absl::StrCat("the ", which, " command failed with exit status ",
                                      *report->command->exit_status, "."));
    }
    if (report->profile && report->profile->device_time_missing) {
      warnings.push_back(
          absl::StrCat("the ", which, " profile times only the queueing of the device's work."));
    }
    if (report->profile && report->profile->skipped > 0) {
      warnings.push_back(absl::StrCat("a part of the ", which, " profile could not be read."));
    }
  }
}

void WarnAboutProfiles(const Report& before, const Report& after, Strings& warnings) {
  if (!before.profile || !after.profile) {
    if (before.profile || after.profile) {
      warnings.emplace_back("only one of the files has a profile, so no operators are compared.");
    }
    return;
  }
  if (SeemDifferentModels(*before.profile, *after.profile)) {
    warnings.emplace_back(
        "the profiles have fewer than half of their nodes in common. They are of different models "
        "or runtimes, or a device has fused the nodes.");
  }
  if (before.profile->unit != after.profile->unit ||
      HasTimesPerRun(*before.profile) != HasTimesPerRun(*after.profile)) {
    warnings.emplace_back("the profiles measure different things, so operators have no times.");
  }
}

// Names the most telling time, and what has changed in placement.
std::string ComparisonVerdict(const Comparison& comparison) {
  Strings clauses;
  const auto add = [&](std::string_view name, bool only_if_changed) {
    // The last phase with a count is more likely the inference than a warm-up.
    for (auto one = comparison.figures.rbegin(); one != comparison.figures.rend(); ++one) {
      if (one->figure != name || !one->before || !one->after) continue;
      if (!one->phase.empty() && !name.ends_with("_inference")) continue;
      const std::string before = FormatValue(one->before, one->unit);
      const std::string after = FormatValue(one->after, one->unit);
      if (only_if_changed && before == after) continue;
      const std::string change = FormatChange(*one);
      clauses.push_back(absl::StrCat(one->label, " went from ", before, " to ", after,
                                     change.empty() ? "" : " (" + change + ")"));
      return true;
    }
    return false;
  };
  for (const char* time :
       {"time_per_inference", "time_per_run", "operator_time_per_run", "operator_time", "wall"}) {
    if (add(time, /*only_if_changed=*/false)) break;
  }
  add("cpu_share", /*only_if_changed=*/true);
  Strings gained;
  Strings lost;
  for (const ComparedFigure& one : comparison.figures) {
    if (one.figure != "used" || !one.phase.empty() || !one.before || !one.after) continue;
    if (one.before->text == "no" && one.after->text == "yes") gained.push_back(one.device);
    if (one.before->text == "yes" && one.after->text == "no") lost.push_back(one.device);
  }
  if (!gained.empty()) clauses.push_back("now uses " + JoinNames(gained));
  if (!lost.empty()) clauses.push_back("no longer uses " + JoinNames(lost));
  const auto moved =
      absl::c_count_if(comparison.operators, [](const auto& one) { return one.status == "moved"; });
  if (moved > 0)
    clauses.push_back(absl::StrCat(moved, moved == 1 ? " operator" : " operators", " moved"));
  return clauses.empty() ? "the two files have no time in common" : JoinClauses(clauses);
}

}  // namespace

Comparison Compare(std::string_view before_file, const Report& before, std::string_view after_file,
                   const Report& after) {
  Comparison comparison{.before = {CleanText(before_file), before.verdict, DescribeMachine(before)},
                        .after = {CleanText(after_file), after.verdict, DescribeMachine(after)},
                        .figures = CompareFigures(before, after)};
  WarnAboutRuns(before, after, comparison.warnings);
  WarnAboutProfiles(before, after, comparison.warnings);
  if (before.profile && after.profile) {
    comparison.operators = CompareOperators(*before.profile, *after.profile);
  }
  comparison.verdict = ComparisonVerdict(comparison);
  return comparison;
}

}  // namespace accelstat
