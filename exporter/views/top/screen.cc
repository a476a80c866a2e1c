#include "exporter/views/top/screen.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/views/details.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/panels.h"
#include "exporter/views/top/tree_panel.h"
#include "ftxui/screen/screen.hpp"
#include "util/text.h"

namespace accelstat::top {
namespace {

Element TitleLine(const View& view, int columns) {
  const char* const state = view.ended ? "END " : view.paused ? "PAUSED " : "REPLAY ";
  std::string right = view.recorded ? absl::StrCat(state, view.received, "  ") : "";
  std::vector<std::string> phrases;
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

std::string TabName(const Process& process) {
  for (const std::string* name : {&process.labels.tag, &process.labels.pod, &process.script,
                                  &process.labels.process, &process.application}) {
    if (!name->empty()) return Shorten(*name, 20);
  }
  return absl::StrCat(process.pid.value_or(0));
}

Element Tabs(const View& view, int columns) {
  std::vector<std::string> names = {"1:all"};
  size_t chosen = 0;
  const Process* const chosen_process = view.Chosen();
  for (const Process& process : view.snapshot->processes) {
    if (&process == chosen_process) chosen = names.size();
    names.push_back(absl::StrCat(names.size() + 1, ":", TabName(process)));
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
    if (all_notes || note.starts_with("Failing"))
      lines.push_back(Text(view.style, note, Hue::kPower));
  }
  return lines;
}

Element Footer(const View& view, int columns) {
  if (view.typing) return Text(view.style, "Filter: " + view.filter + "_");
  std::vector<std::string> hints = {"? help", "q quit"};
  if (!view.filter.empty()) hints.push_back("FILTER " + view.filter + " (Esc clears)");
  if (view.recorded) hints.emplace_back(view.paused ? "Space play  n step" : "Space pause");
  hints.emplace_back("a/d tabs");
  if (view.tree) {
    hints.insert(hints.end(), {"Tab processes", "Enter fold", "x fold all"});
  } else {
    hints.insert(hints.end(), {"Tab memory and models", "s sort", "/ filter"});
  }
  hints.insert(hints.end(), {"f FLOPS", "v devices"});
  return ftxui::dim(Text(view.style, JoinFitting(hints, columns)));
}

Element Help(const View& view) {
  Elements lines = {Text(view.style, "")};
  const auto add = [&](std::string_view key, std::string_view meaning) {
    lines.push_back(ftxui::hbox(
        {ftxui::bold(Cell(view.style, absl::StrCat(" ", key), -12)), Text(view.style, meaning)}));
  };
  for (const auto& [key, meaning] : KeyHelp()) add(key, meaning);
  add("", "");
  add("awake", "Time powered on: an upper bound on load, shown if load is unknown");
  add(view.style.charset == Charset::kUtf8 ? "≥" : ">",
      "A sum over processes that may leave out some work");
  add("~  -  !", "~ estimate, - unknown (see doctor), ! throttled or unhealthy");
  add("CPU", "User+system, as shares of all CPUs. In the list, 100% is one CPU");
  add("", "");
  add("", "Press any key to go back.");
  return ftxui::vbox(std::move(lines));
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
  Element body;
  if (columns < 50 || rows < 12) {
    body = Text(view.style, "Enlarge to 50x12.");
  } else if (view.help) {
    body = Help(view);
  } else {
    body = view.snapshot ? Body(view, columns, body_rows)
                         : Text(view.style, "Taking the first samples...");
  }
  parts.push_back(body | ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, body_rows));
  parts.push_back(Footer(view, columns));
  ftxui::Screen screen(columns, rows);
  ftxui::Render(screen, ftxui::vbox(std::move(parts)));
  return screen.ToString();
}

}  // namespace accelstat::top
