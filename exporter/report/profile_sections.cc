#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "exporter/report/phrases.h"
#include "exporter/report/sections.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

using profiles::Entry;
using profiles::Place;
using profiles::Profile;

std::string OrDash(std::string_view text) { return std::string(text.empty() ? "-" : text); }

std::string ProfileOverview(const Profile& profile) {
  std::vector<std::string> parts;
  if (profile.unit != profiles::Unit::kSeconds) parts.emplace_back("a forecast, not a measurement");
  if (profile.runs)
    parts.push_back(absl::StrCat(*profile.runs, *profile.runs == 1 ? " run" : " runs"));
  if (profile.warm_up_seconds) parts.push_back("warm-up " + Seconds(*profile.warm_up_seconds));
  if (profile.run_seconds) {
    parts.push_back(absl::StrCat(profile.warm_up_seconds ? "then " : "",
                                 Seconds(*profile.run_seconds), " per run"));
  }
  return absl::StrCat("Profile (", profile.format, ")", parts.empty() ? "" : ": ",
                      absl::StrJoin(parts, ", "));
}

std::string CoverageSentence(const profiles::Coverage& coverage) {
  return absl::StrCat(
      coverage.delegate, " took ", coverage.nodes,
      coverage.of_nodes ? absl::StrCat(" of ", *coverage.of_nodes) : "", " of the model's nodes",
      coverage.partitions ? absl::StrCat(", giving ", *coverage.partitions, " partitions") : "",
      ".");
}

struct EntryColumns {
  bool name = false;
  bool type = false;
  bool device = false;
};

Section EntrySection(std::string title, const std::vector<Entry>& entries, EntryColumns shown,
                     const Profile& profile, size_t max_rows) {
  const bool forecast = profile.unit != profiles::Unit::kSeconds;
  const bool warm_up = std::any_of(entries.begin(), entries.end(),
                                   [](const Entry& entry) { return entry.cost.warm_up; });
  const double total = CostPerRun(profile);
  Section section{.title = std::move(title) + (forecast ? " (forecast)" : "")};
  for (size_t i = 0; i < std::min(entries.size(), max_rows); ++i) {
    const Entry& entry = entries[i];
    std::vector<std::string>& row = section.rows.emplace_back();
    const auto add = [&](Heading heading, std::string cell) {
      if (i == 0) section.columns.push_back(std::move(heading));
      row.push_back(std::move(cell));
    };
    if (shown.name) add({"Node"}, OrDash(entry.name));
    if (shown.type) add({"Operator"}, OrDash(entry.type));
    if (shown.device) add({"Device"}, OrDash(absl::StripSuffix(entry.device, "ExecutionProvider")));
    if (!shown.type) add({"Kind"}, std::string(Name(entry.place)));
    if (!shown.name) add({"Nodes", true}, absl::StrCat(entry.nodes));
    const double cost = entry.cost.per_run;
    const char* const time_title = profile.runs || !entry.cost.total ? "Per run" : "Time";
    add({forecast ? "Cost" : time_title, true},
        forecast ? absl::StrFormat("%.4g", cost) : Seconds(cost));
    add({"Share", true}, total > 0 ? Percent(cost / total) : "-");
    if (warm_up) add({"Warm-up", true}, entry.cost.warm_up ? Seconds(*entry.cost.warm_up) : "-");
  }
  if (entries.size() > max_rows) {
    section.sentences = {
        absl::StrCat(entries.size() - max_rows, " more rows are in the CSV and JSON.")};
  }
  return section;
}

std::vector<Section> StageSections(const Profile& profile) {
  std::vector<Section> sections;
  for (const profiles::Stage& stage : profile.stages) {
    if (sections.empty() || sections.back().title != stage.table) {
      sections.push_back(
          {.title = stage.table,
           .columns = {{"Stage"}, {"Time", true}, {"Calls", true}, {"Per run", true}}});
    }
    sections.back().rows.push_back({stage.name, Seconds(stage.seconds),
                                    stage.calls ? absl::StrCat(*stage.calls) : "-",
                                    stage.seconds_per_run ? Seconds(*stage.seconds_per_run) : "-"});
  }
  return sections;
}

}  // namespace

std::vector<Section> ProfileSections(const Report& report, size_t max_rows) {
  if (!report.profile) return {};
  const Profile& profile = *report.profile;
  std::vector<Section> sections = {{.sentences = {ProfileOverview(profile)}}};
  std::vector<std::string>& lead = sections.front().sentences;
  if (report.wall_seconds) lead.push_back("According to the profile: " + ProfileVerdict(profile));
  for (const profiles::Coverage& coverage : profile.coverage)
    lead.push_back(CoverageSentence(coverage));
  lead.insert(lead.end(), profile.notes.begin(), profile.notes.end());

  const auto add = [&](const char* title, const std::vector<Entry>& entries, EntryColumns shown) {
    if (!entries.empty())
      sections.push_back(EntrySection(title, entries, shown, profile, max_rows));
  };
  std::vector<Entry> on_cpu;
  std::copy_if(profile.types.begin(), profile.types.end(), std::back_inserter(on_cpu),
               [](const Entry& entry) { return entry.place == Place::kCpu; });
  const bool several = profile.devices.size() > 1;
  if (on_cpu.size() < profile.types.size()) add("Fell back to the CPU", on_cpu, {.type = true});
  add("By device", profile.devices, {.device = true});
  add("By operator", profile.types, {.type = true, .device = several});
  add("By node", profile.nodes, {.name = true, .type = true, .device = several});
  for (Section& section : StageSections(profile)) sections.push_back(std::move(section));
  return sections;
}

}  // namespace accelstat
