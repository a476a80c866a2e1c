#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "exporter/report/figures.h"
#include "exporter/report/phrases.h"
#include "exporter/report/sections.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

Section PhaseTimeSection(const Report& report) {
  Section section{.title = "Phases",
                  .columns = {{"Phase"},
                              {"Time", true},
                              {"CPU", true},
                              {"Resident", true},
                              {"Count", true},
                              {"Time each", true},
                              {"Energy each", true}}};
  for (const PhaseReport& phase : report.phases) {
    const std::string mark = phase.approximate ? "~" : "";
    section.rows.push_back(
        {phase.name, mark + Seconds(phase.seconds), Percent(phase.cpu_ratio),
         Bytes(phase.peak_resident_bytes), phase.count ? absl::StrCat(*phase.count) : "-",
         phase.seconds_per_inference ? mark + Seconds(*phase.seconds_per_inference) : "-",
         FormatFigure(phase.joules_per_inference, SmallJoules)});
  }
  // Drops the last columns while they are empty.
  while (section.columns.size() > 4 &&
         absl::c_all_of(section.rows, [](const Strings& row) { return row.back() == "-"; })) {
    section.columns.pop_back();
    for (Strings& row : section.rows) row.pop_back();
  }
  if (absl::c_any_of(report.phases, [](const PhaseReport& phase) { return phase.approximate; })) {
    section.sentences = {"~ an estimate. A time is marked if it was too short to measure exactly."};
  }
  return section;
}

std::string LoadInPhase(const DeviceReport& device, double seconds) {
  if (!(seconds > 0)) return "-";
  if (!device.busy_seconds) {
    const double most = device.unseen_seconds.value_or(seconds);
    return most < seconds ? "≤" + Percent(most / seconds) : "-";
  }
  const Figure& busy = *device.busy_seconds;
  const Figure load{std::min(busy.value / seconds, 1.0), busy.attribution,
                    std::min(busy.spread.value_or(0) / seconds, 1.0)};
  return FormatFigure(
      load, [](double ratio) { return Percent(ratio); }, "≥");
}

Section PhaseDeviceSection(const Report& report) {
  Section section{
      .title = "Devices in each phase",
      .columns = {
          {"Phase"}, {"Device"}, {"Used"}, {"Load", true}, {"Memory", true}, {"Energy", true}}};
  std::map<std::string, Strings> doubts;
  for (const PhaseReport& phase : report.phases) {
    // A command that marks a phase at once has no time before it to speak of.
    if (&phase == &report.phases.front() && phase.approximate) continue;
    for (const DeviceReport& device : phase.devices) {
      const bool never_used = absl::c_any_of(report.devices, [&](const DeviceReport& whole) {
        return whole.device == device.device && whole.answer == Answer::kNo;
      });
      if (never_used && device.answer == Answer::kNo) continue;
      section.rows.push_back({phase.name, device.device, AnswerInWords(device.answer),
                              LoadInPhase(device, phase.seconds),
                              FormatFigure(device.peak_memory_bytes, ByteSize),
                              FormatFigure(device.energy_joules, Joules)});
      if (device.cure.empty()) continue;
      doubts[absl::StrCat(device.reason, ". ", device.cure)].push_back(
          absl::StrCat(device.device, " in ", phase.name));
    }
  }
  for (const auto& [doubt, subjects] : doubts) {
    section.sentences.push_back(absl::StrCat(JoinNames(subjects), ": ", doubt));
  }
  if (absl::c_any_of(section.rows, [](const Strings& row) { return row[2] == "yes"; })) {
    section.sentences.emplace_back(
        "≥, ≤ and ± allow for the work at a phase's edges, which may be another phase's.");
  }
  return section;
}

}  // namespace

std::vector<Section> PhaseSections(const Report& report) {
  if (report.phases.empty()) return {};
  std::vector<Section> sections = {PhaseTimeSection(report), PhaseDeviceSection(report)};
  if (sections.back().rows.empty()) sections.pop_back();
  return sections;
}

}  // namespace accelstat
