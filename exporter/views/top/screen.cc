#include "exporter/views/top/screen.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/views/details.h"
#include "exporter/views/summary.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/panels.h"
#include "exporter/views/top/tree_panel.h"
#include "util/text.h"

namespace accelstat::top {
namespace {

Element TitleLine(const View& view, int columns) {
  const char* state = view.ended ? "END " : view.paused ? "PAUSED " : "REPLAY ";
  if (view.playback && view.playback->seeking) state = "SEEKING ";
  std::string right = view.recorded ? absl::StrCat(state, view.received, "  ") : "";
  std::vector<std::string> phrases = {CleanText(view.origin)};
  if (view.snapshot) {
    right += absl::FormatTime(view.recorded ? "%F %T" : "%T", view.snapshot->time,
                              absl::LocalTimeZone());
    const Host host = view.snapshot->host.value_or(Host());
    phrases = {host.hostname, CleanText(view.origin), host.model, host.os,
               "v" + view.snapshot->accelstat_version};
    std::erase(phrases, "");
  }
  const int room = columns - 13 - static_cast<int>(right.size());
  return ftxui::hbox({ftxui::bold(Text(view.style, "accelstat  ")),
                      Text(view.style, JoinFitting(phrases, room)), ftxui::filler(),
                      Text(view.style, right)});
}

Element Tabs(const View& view, int columns) {
  std::vector<std::string> names = {"1:all"};
  size_t chosen = 0;
  const Process* const chosen_process = view.Chosen();
  for (const Process& process : view.snapshot->processes) {
    if (&process == chosen_process) chosen = names.size();
    names.push_back(absl::StrCat(names.size() + 1, ":", Shorten(ShortNameOf(process), 20)));
  }
  // Show as many tabs before the selected tab as fit, and then as many after it.
  int room = columns - 4;
  const auto fits = [&](size_t tab) {
    return (room -= static_cast<int>(Columns(names[tab])) + 2) >= 0;
  };
  size_t first = chosen;
  size_t end = chosen + 1;
  fits(chosen);
  while (first > 0 && fits(first - 1)) --first;
  while (end < names.size() && fits(end)) ++end;
  Elements tabs = {Text(view.style, first > 0 ? "< " : "")};
  for (size_t tab = first; tab < end; ++tab) {
    tabs.push_back(tab == chosen ? ftxui::inverted(Text(view.style, "[" + names[tab] + "]"))
                                 : Text(view.style, " " + names[tab] + " "));
  }
  tabs.push_back(Text(view.style, end < names.size() ? " >" : ""));
  return ftxui::hbox(std::move(tabs));
}

// Returns the warnings that affect how far the figures can be trusted.
Elements Warnings(const View& view, int columns, bool all_notes) {
  Elements lines;
  const auto alarm = [&](const std::string& text) {
    lines.push_back(ftxui::inverted(Cell(view.style, text, -columns, Hue::kAlarm)));
  };
  if (view.stale_for) {
    alarm(absl::StrFormat("%s: these figures are %.0f s old. Still trying.",
                          view.origin.empty() ? "STALE" : "LINK DOWN",
                          absl::ToDoubleSeconds(*view.stale_for)));
  }
  if (!view.error.empty()) alarm(view.error);
  if (!view.skipped.empty()) alarm(view.skipped);
  if (!view.snapshot) return lines;
  for (const std::string& note : ProbeNotes(*view.snapshot)) {
    if (all_notes || note.starts_with("Failing") || note.starts_with("Vanished"))
      lines.push_back(Text(view.style, note, Hue::kPower));
  }
  return lines;
}

std::string ClockText(absl::Duration duration) {
  const int64_t seconds = absl::ToInt64Seconds(duration + absl::Milliseconds(500));
  return absl::StrFormat("%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

// Returns the speed and the place of a replay. The length has a + while it is still growing.
Element Timeline(const Style& style, const Playback& playback, int columns) {
  const double share = playback.length > absl::ZeroDuration()
                           ? absl::FDivDuration(playback.position, playback.length)
                           : 1;
  const int bar = std::max(columns - 76, 0) / 2;
  return ftxui::hbox(
      {Text(style, absl::StrFormat(" %gx %s/%s%s", playback.speed, ClockText(playback.position),
                                   ClockText(playback.length), playback.length_known ? "" : "+")),
       Text(style, bar > 2 ? " " : ""), Bar(style, share, bar > 2 ? bar : 0, Hue::kLoad)});
}

Element Footer(const View& view, int columns) {
  if (view.typing) return Text(view.style, "Filter: " + view.filter + "_");
  std::vector<std::string> hints = {"? help", "q quit"};
  if (!view.filter.empty()) hints.push_back("FILTER " + view.filter + " (Esc clears)");
  if (view.filter.empty() && view.one_of_several) hints.emplace_back("Esc machines");
  if (view.recorded) hints.emplace_back(view.paused ? "Space play  n step" : "Space pause");
  if (view.playback) hints.insert(hints.end(), {"< > seek", "+ - speed"});
  hints.emplace_back("a/d tabs");
  if (view.tree) {
    hints.insert(hints.end(), {"Tab processes", "Enter fold", "x fold all"});
  } else {
    hints.insert(hints.end(), {"Tab memory and models", "s sort", "/ filter"});
  }
  hints.insert(hints.end(), {"f FLOPS", "v devices"});
  if (!view.playback) return ftxui::dim(Text(view.style, JoinFitting(hints, columns)));
  const Element timeline = Timeline(view.style, *view.playback, columns);
  timeline->ComputeRequirement();
  const int room = columns - timeline->requirement().min_x;
  return ftxui::hbox(
      {ftxui::dim(Text(view.style, JoinFitting(hints, room))), ftxui::filler(), timeline});
}

Element Help(const View& view) {
  HelpRows rows = KeyHelp(view);
  rows.emplace_back("", "");
  rows.emplace_back("CPU", "User+system, as shares of all CPUs. In the list, 100% is one CPU");
  return HelpPanel(view.style, std::move(rows));
}

Element Body(View& view, int columns, int rows) {
  int left = rows - 4;  // The tabs take one row, and the host three without its extras.
  const int listed = view.tree ? static_cast<int>(TreeRows(view).size()) + 5
                               : static_cast<int>(view.ChosenProcesses().size()) + 2;
  const int list = std::clamp(listed, 3, std::max(left / 2, 3));
  Elements parts = {Tabs(view, columns)};
  if (!view.devices_hidden) {
    const Element devices = DevicePanel(view, columns, left - list - 1, left - 2);
    // The tree is useless in fewer rows, so hide the devices instead.
    if (!view.tree || left - RowsOf(devices) >= std::min(listed, 8)) {
      parts.push_back(devices);
      left -= RowsOf(devices);
    }
  }
  const bool with_extras = left > std::min(list, 5);
  if (with_extras) --left;
  const Elements host = HostRows(view, columns, with_extras);
  parts.insert(parts.end(), host.begin(), host.end());
  parts.push_back(
      ftxui::flex(view.tree ? TreePanel(view, columns, left) : ProcessPanel(view, columns, left)));
  return ftxui::vbox(std::move(parts));
}

}  // namespace

std::string Render(View& view, int columns, int rows) {
  Elements parts = Warnings(view, columns, rows >= 30);
  parts.insert(parts.begin(), TitleLine(view, columns));
  const int body_rows = std::max(rows - static_cast<int>(parts.size()) - 1, 0);
  Element body = TooSmall(view.style, columns, rows);
  if (!body && view.help) body = Help(view);
  if (!body && view.snapshot) body = Body(view, columns, body_rows);
  if (!body) body = Text(view.style, view.error.empty() ? "Taking the first samples..." : "");
  parts.push_back(body | ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, body_rows));
  parts.push_back(Footer(view, columns));
  return ToFrame(std::move(parts), columns, rows);
}

}  // namespace accelstat::top
