#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/report/figures.h"
#include "exporter/report/phrases.h"
#include "exporter/report/sections.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

std::string ShareOfRun(double seconds, const Report& report) {
  return report.wall_seconds > 0 ? Percent(std::min(seconds / *report.wall_seconds, 1.0)) : "-";
}

std::string Overview(const Report& report) {
  std::vector<std::string> parts = {Seconds(report.wall_seconds.value_or(0)) + " wall"};
  if (!report.command) return "Recording: " + parts.front();
  const CommandReport& command = *report.command;
  if (command.cpu) {
    const double seconds = TotalSeconds(command.cpu);
    parts.push_back(Seconds(seconds) + " CPU");
    if (report.wall_seconds > 0) {
      absl::StrAppend(&parts.back(), " (", Percent(seconds / *report.wall_seconds), ")");
    }
  }
  if (command.peak_resident_bytes) {
    parts.push_back(Bytes(command.peak_resident_bytes) + " peak resident (largest process)");
    if (command.peak_total_resident_bytes > *command.peak_resident_bytes / 10 * 11) {
      parts.push_back(Bytes(command.peak_total_resident_bytes) + " in all processes");
    }
  }
  if (command.signal) {
    parts.push_back(absl::StrCat("ended by signal ", *command.signal));
  } else if (command.exit_status > 0) {
    parts.push_back(absl::StrCat("exit status ", *command.exit_status));
  }
  return absl::StrCat(command.name, ": ", absl::StrJoin(parts, ", "));
}

// Returns a row per busy engine. The first row also has the cells for the whole device.
std::vector<std::vector<std::string>> DeviceRows(const DeviceReport& device, const Report& report) {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](std::string name, const Figure& figure) {
    const bool too_low = device.incomplete && figure.attribution == Attribution::kDevice;
    rows.push_back({"", "", std::move(name),
                    (too_low ? "≥" : "") + FormatFigure(figure, Seconds, "≥"),
                    ShareOfRun(figure.value, report), "", ""});
  };
  if (device.busy_seconds && device.busy_seconds->attribution == Attribution::kEstimate) {
    const bool one = device.engines.size() == 1;
    add(one ? EngineLabel(device.engines.front().id) : "any", *device.busy_seconds);
  }
  for (const EngineReport& engine : device.engines) {
    const std::optional<double> seconds =
        report.command ? engine.own_seconds : engine.device_seconds;
    if (!(seconds >= kMinWorkSeconds)) continue;
    add(EngineLabel(engine.id),
        {*seconds, report.command ? Attribution::kOwn : Attribution::kDevice});
  }
  if (rows.empty() && device.awake_seconds) add("awake", *device.awake_seconds);
  if (rows.empty()) rows.push_back({"", "", "-", "-", "-", "", ""});
  rows[0][0] = device.device;
  rows[0][1] = AnswerInWords(device.answer);
  rows[0][5] = FormatFigure(device.peak_memory_bytes, ByteSize);
  rows[0][6] = FormatFigure(device.energy_joules, Joules);
  return rows;
}

Section DeviceSection(const Report& report) {
  Section section{.title = report.phases.empty() ? "" : "The whole run",
                  .columns = {{"Device"},
                              {"Used"},
                              {"Engine"},
                              {"Busy", true},
                              {"Share", true},
                              {"Memory", true},
                              {"Energy", true}}};
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const DeviceReport& device : report.devices) {
    for (auto& row : DeviceRows(device, report)) section.rows.push_back(std::move(row));
    if (device.reason.empty()) continue;
    const std::string reason =
        absl::StrCat(device.reason, ".", device.cure.empty() ? "" : " ", device.cure);
    if (reasons.empty() || reasons.back().first != reason) reasons.push_back({reason, {}});
    reasons.back().second.push_back(device.device);
  }
  for (const auto& [reason, names] : reasons) {
    section.sentences.push_back(absl::StrCat(absl::StrJoin(names, ", "), ": ", reason));
  }
  return section;
}

void AddLegend(const Report& report, Section& devices) {
  const auto shows = [&](size_t column, std::string_view start) {
    return std::any_of(devices.rows.begin(), devices.rows.end(),
                       [&](const auto& row) { return row[column].starts_with(start); });
  };
  std::vector<std::string>& parts = devices.sentences;
  if (shows(3, "≥")) {
    parts.emplace_back(report.command ? "≥ the command's own time, up to the last sample."
                                      : "≥ some work may not have been counted.");
  }
  if (shows(3, "~") || shows(5, "~") || shows(6, "~")) {
    parts.emplace_back(report.baseline_seconds ? "~ an estimate: device activity above idle."
                                               : "~ an estimate.");
  }
  if (shows(2, "awake"))
    parts.emplace_back(R"("Awake" is the time powered on. It is not a measure of load.)");
  const bool whole = std::any_of(report.devices.begin(), report.devices.end(), [](const auto& d) {
    return d.energy_joules && d.energy_joules->attribution == Attribution::kDevice;
  });
  if (whole) parts.emplace_back("Energy is for the whole device.");
}

Section ProcessSection(const Report& report) {
  Section section{.title = "Processes",
                  .columns = {{"Device"}, {"Process"}, {"Busy", true}, {"Share", true}}};
  for (const DeviceReport& device : report.devices) {
    for (const Neighbour& process : device.neighbours) {
      const std::optional<double> seconds = process.busy_seconds;
      section.rows.push_back({device.device, NameOf(process), seconds ? Seconds(*seconds) : "-",
                              seconds ? ShareOfRun(*seconds, report) : "-"});
    }
  }
  section.sentences = {
      R"("Busy" is time on engines that run models. It excludes video and copies.)"};
  return section;
}

// Returns a sentence on the counts and on the usual and the worst latency, as `show` gives them.
std::string ExecutionsSentence(std::string_view subject, const Executions& executions) {
  Strings parts;
  for (const auto& [result, count] : executions.counts) {
    parts.push_back(absl::StrFormat("%.0f %s", count, result));
  }
  for (const Latency& latency : executions.latencies) {
    if (latency.percentile != "p50" && latency.percentile != "p99") continue;
    parts.push_back(
        absl::StrCat(latency.scope, " ", latency.percentile, " ", Seconds(latency.seconds)));
  }
  return absl::StrCat("Runs ", subject, ": ", absl::StrJoin(parts, ", "));
}

Section LeadSection(const Report& report) {
  Section section;
  Strings& sentences = section.sentences;
  if (!report.disagreement.empty()) sentences.push_back(report.disagreement);
  if (report.wall_seconds) sentences.push_back(Overview(report));
  if (report.command && report.command->executions) {
    sentences.push_back(ExecutionsSentence("of the command", *report.command->executions));
  } else {
    for (const DeviceReport& device : report.devices) {
      if (!device.executions) continue;
      sentences.push_back(ExecutionsSentence("on all of " + device.device, *device.executions));
    }
  }
  const auto add_gate = [&](const char* flag, const std::optional<ExpectationResult>& outcome) {
    if (!outcome) return;
    const char* const met = outcome->met == Answer::kYes  ? "met"
                            : outcome->met == Answer::kNo ? "NOT MET"
                                                          : "cannot tell";
    sentences.push_back(
        absl::StrCat(flag, outcome->expected, ": ", met, " (", outcome->reason, ")"));
  };
  add_gate("--expect=", report.expectation);
  add_gate("--max_cpu_share=", report.max_cpu_share);
  return section;
}

}  // namespace

std::vector<Section> RunSections(const Report& report) {
  std::vector<Section> sections = {LeadSection(report)};
  if (sections.front().sentences.empty()) return {};
  if (!report.devices.empty()) AddLegend(report, sections.emplace_back(DeviceSection(report)));
  if (Section processes = ProcessSection(report); !report.command && !processes.rows.empty()) {
    sections.push_back(std::move(processes));
  }
  for (Section& section : PhaseSections(report)) sections.push_back(std::move(section));
  if (!report.held_back.empty()) {
    Section& section = sections.emplace_back(
        Section{.title = report.phase.empty() ? "Likely bottlenecks"
                                              : "Likely bottlenecks of the whole run"});
    for (const Bottleneck& one : report.held_back) section.sentences.push_back("- " + one.evidence);
  }
  if (!report.notes.empty()) sections.push_back({.sentences = report.notes});
  return sections;
}

}  // namespace accelstat
