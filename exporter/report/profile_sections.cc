#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "exporter/report/phrases.h"
#include "exporter/report/profile_reasons.h"
#include "exporter/report/sections.h"
#include "exporter/views/units.h"
#include "profiles/node_table.h"

namespace accelstat {
namespace {

using profiles::Entry;
using profiles::Place;
using profiles::Profile;
using profiles::Unit;

std::string OrDash(std::string_view text) { return std::string(text.empty() ? "-" : text); }

std::string ProfileOverview(const Profile& profile) {
  std::vector<std::string> parts;
  const std::string run = profile.unit == Unit::kLayers ? "token" : "run";
  if (IsForecast(profile.unit)) parts.emplace_back("a forecast, not a measurement");
  if (IsPlacementOnly(profile.unit)) parts.emplace_back("a log of the placement");
  if (profile.runs) parts.push_back(Counted(*profile.runs, run));
  if (profile.warm_up_seconds) parts.push_back("warm-up " + Seconds(*profile.warm_up_seconds));
  if (profile.run_seconds) {
    parts.push_back(absl::StrCat(profile.warm_up_seconds ? "then " : "",
                                 Seconds(*profile.run_seconds), " per ", run));
  }
  return absl::StrCat("Profile (", profile.format, ")", parts.empty() ? "" : ": ",
                      absl::StrJoin(parts, ", "));
}

std::string CoverageSentence(const profiles::Coverage& coverage) {
  return absl::StrCat(
      coverage.delegate, " took ", coverage.nodes,
      coverage.of_nodes ? absl::StrCat(" of ", *coverage.of_nodes) : "", " of the model's nodes",
      coverage.partitions ? ", giving " + Counted(*coverage.partitions, "partition") : "", ".");
}

struct EntryColumns {
  bool name = false;
  bool type = false;
  bool device = false;
  bool kind = false;
  bool warm_up = true;
};

// A PyTorch profile has no graph: its rows are operators and their calls.
bool HasGraph(const Profile& profile) { return profile.format != "pytorch"; }

bool NamesOperators(const Profile& profile) {
  return profile.unit != Unit::kLayers && std::ranges::any_of(profile.types, [](const Entry& sum) {
           return sum.type != profiles::kNotListed;
         });
}

Section EntrySection(std::string title, const std::vector<Entry>& entries, EntryColumns shown,
                     const Profile& profile, size_t max_rows) {
  const bool forecast = IsForecast(profile.unit);
  const bool layers = profile.unit == Unit::kLayers;
  const bool warm_up =
      shown.warm_up && std::any_of(entries.begin(), entries.end(),
                                   [](const Entry& entry) { return entry.cost.warm_up; });
  // Where a partition is one row, the rows are not the model's nodes.
  const bool counts_rows =
      profile.model_nodes && profile.model_nodes->all != profiles::CountNodes(profile.devices).all;
  const double total = CostPerRun(profile);
  Section section{.title = std::move(title) + (forecast ? " (forecast)" : "")};
  for (size_t i = 0; i < std::min(entries.size(), max_rows); ++i) {
    const Entry& entry = entries[i];
    std::vector<std::string>& row = section.rows.emplace_back();
    const auto add = [&](Heading heading, std::string cell) {
      if (i == 0) section.columns.push_back(std::move(heading));
      row.push_back(std::move(cell));
    };
    const auto count = [](uint64_t number) { return number > 0 ? absl::StrCat(number) : "-"; };
    if (shown.name) add({layers ? "Layers" : "Node"}, OrDash(entry.name));
    if (shown.type) add({shown.kind ? "Name" : "Operator"}, OrDash(entry.type));
    if (shown.device) add({"Device"}, OrDash(absl::StripSuffix(entry.device, "ExecutionProvider")));
    if (shown.kind) add({"Kind"}, std::string(Name(entry.place)));
    if (!HasGraph(profile)) {
      add({"Calls", true}, count(entry.cost.calls.value_or(0)));
    } else if (!shown.name && !(layers && counts_rows)) {
      add({layers ? "Layers" : counts_rows ? "Rows" : "Nodes", true}, count(entry.nodes));
    }
    if (IsPlacementOnly(profile.unit)) continue;
    const double cost = entry.cost.per_run;
    const bool is_total =
        !profile.runs && std::ranges::any_of(profile.devices, [](const Entry& sum) {
          return sum.cost.total.has_value();
        });
    add({forecast   ? "Cost"
         : is_total ? "Time"
                    : "Per run",
         true},
        forecast ? absl::StrFormat("%.4g", cost) : Seconds(cost));
    add({"Share", true}, total > 0 && !OverlapsDevice(entry.place) ? Percent(cost / total) : "-");
    if (warm_up) add({"Warm-up", true}, entry.cost.warm_up ? Seconds(*entry.cost.warm_up) : "-");
  }
  if (entries.size() > max_rows) section.sentences = {MoreRows(entries.size() - max_rows)};
  return section;
}

std::vector<Entry> EntriesIn(const std::vector<Entry>& entries, bool (*is_wanted)(Place)) {
  std::vector<Entry> wanted;
  std::ranges::copy_if(entries, std::back_inserter(wanted), is_wanted, &Entry::place);
  return wanted;
}

// Returns what fell back to the CPU and why, and what to do about it.
std::vector<Section> FallbackSections(const Profile& profile, size_t max_rows) {
  std::vector<Section> sections;
  OperatorReasons reasons(profile);
  const std::vector<Entry> on_cpu =
      EntriesIn(profile.types, [](Place place) { return place == Place::kCpu; });
  const bool is_mixed = on_cpu.size() < EntriesIn(profile.types, profiles::IsOperator).size();
  if (is_mixed && !on_cpu.empty() && NamesOperators(profile)) {
    sections.push_back(EntrySection(HasGraph(profile) ? "Fell back to the CPU" : "Ran on the CPU",
                                    on_cpu, {.type = true, .warm_up = profile.reasons.empty()},
                                    profile, max_rows));
    reasons.AddColumn(sections.back());
  }
  if (Section rest = reasons.Rest(max_rows); !rest.sentences.empty())
    sections.push_back(std::move(rest));
  if (profile.advice.empty()) return sections;
  Section& advice = sections.emplace_back(Section{.title = "What to do"});
  for (const profiles::Advice& one : profile.advice) {
    advice.sentences.push_back(absl::StrCat(one.text, " (Source: ", one.source, ")"));
  }
  return sections;
}

std::vector<Section> EntrySections(const Profile& profile, size_t max_rows) {
  std::vector<Section> sections;
  const auto add = [&](const char* title, const std::vector<Entry>& entries, EntryColumns shown) {
    if (!entries.empty())
      sections.push_back(EntrySection(title, entries, shown, profile, max_rows));
  };
  add("By device", profile.devices, {.device = true, .kind = true});
  if (std::ranges::any_of(profile.devices, profiles::OverlapsDevice, &Entry::place)) {
    sections.back().sentences.emplace_back(
        "The host launches and waits while the device works, so that time has no share.");
  }
  if (profile.unit == Unit::kLayers) add("By layer", profile.nodes, {.name = true, .device = true});
  if (!NamesOperators(profile)) return sections;
  const bool several = EntriesIn(profile.devices, profiles::IsOperator).size() > 1;
  add("By operator", EntriesIn(profile.types, profiles::IsOperator),
      {.type = true, .device = several});
  if (HasGraph(profile)) {
    add("By node", EntriesIn(profile.nodes, profiles::IsOperator),
        {.name = true, .type = true, .device = several});
  }
  // Nearly every operator has a launch, so only the table of devices shows those.
  add("Copies, waits and overhead",
      EntriesIn(profile.types,
                [](Place place) { return !IsOperator(place) && place != Place::kLaunch; }),
      {.type = true, .kind = true});
  return sections;
}

Section SessionSection(const Profile& profile) {
  Section section{
      .title = "Sessions",
      .columns = {
          {"Session", true}, {"File"}, {"Runs", true}, {"Per run", true}, {"Warm-up", true}}};
  const auto time = [](std::optional<double> seconds) { return seconds ? Seconds(*seconds) : "-"; };
  for (const profiles::Session& session : profile.sessions) {
    section.rows.push_back({absl::StrCat(section.rows.size() + 1),
                            session.file.substr(session.file.rfind('/') + 1),
                            session.runs ? absl::StrCat(*session.runs) : "-",
                            time(session.run_seconds), time(session.warm_up_seconds)});
  }
  return section;
}

Section BufferSection(const Profile& profile) {
  Section section{.title = "Memory", .columns = {{"Device"}, {"Buffer"}, {"Size", true}}};
  for (const profiles::Buffer& buffer : profile.buffers) {
    // This is the unit of llama.cpp's log. A saved report may hold any number.
    section.rows.push_back(
        {buffer.device, buffer.purpose, absl::StrFormat("%.2f MiB", buffer.bytes / (1 << 20))});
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

  const auto add = [&](std::vector<Section> more) {
    std::ranges::move(more, std::back_inserter(sections));
  };
  add(FallbackSections(profile, max_rows));
  if (!profile.sessions.empty()) sections.push_back(SessionSection(profile));
  add(EntrySections(profile, max_rows));
  if (!profile.buffers.empty()) sections.push_back(BufferSection(profile));
  add(StageSections(profile));
  return sections;
}

}  // namespace accelstat
