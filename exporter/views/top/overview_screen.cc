#include "exporter/views/top/overview_screen.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "exporter/views/details.h"
#include "exporter/views/top/widgets.h"

namespace accelstat::top {
namespace {

// A row for each device is the default. A row for each machine replaces it if the devices do not
// fit and the machines fill half of the list, so that none is hidden below the screen.
bool PrefersMachineRows(const std::vector<MachineState>& machines, int rows) {
  size_t device_rows = 0;
  for (const MachineState& machine : machines) {
    const Snapshot* const snapshot = machine.snapshot.get();
    device_rows += std::max<size_t>(
        snapshot != nullptr ? snapshot->devices.size() + snapshot->missing_devices.size() : 0, 1);
  }
  return std::cmp_greater(device_rows, rows) && std::cmp_greater_equal(2 * machines.size(), rows);
}

void PlaceCursor(OverviewView& view, const Overview& overview, int shown) {
  std::vector<size_t>& owners = view.machine_of_row;
  owners.clear();
  for (const OverviewRow& row : overview.rows) owners.push_back(row.machine);
  const auto [first, end] = std::equal_range(owners.begin(), owners.end(), view.machine);
  view.cursor.row = static_cast<int>(first - owners.begin()) +
                    std::min(view.row_of_machine, static_cast<int>(end - first) - 1);
  view.cursor.Fit(static_cast<int>(owners.size()), shown);
}

// Returns what the selected row has no room for, the most important first.
std::string SelectionDetails(const MachineState& machine, const Device* selected, Charset charset,
                             std::string_view lead, int columns) {
  // The row gives the start of the problem, but the cure is at its end.
  if (machine.link != Link::kUp) {
    const size_t cure = machine.problem.rfind(". ");
    return absl::StrCat(lead, machine.name, "  ",
                        machine.problem.substr(cure == std::string::npos ? 0 : cure + 2));
  }
  const Snapshot& snapshot = *machine.snapshot;
  std::vector<std::string> phrases = {absl::StrCat(lead, machine.name)};
  if (selected == nullptr) {
    for (const std::string& name : snapshot.missing_devices)
      phrases.push_back(name + " has vanished");
  }
  for (const Device& device : snapshot.devices) {
    if (selected != nullptr && selected != &device) continue;
    for (const std::string& alarm : DeviceAlarms(device))
      phrases.push_back(absl::StrCat(device.name, " ", alarm));
  }
  if (selected != nullptr) phrases.push_back(selected->model);
  if (snapshot.host) {
    phrases.insert(phrases.end(), {snapshot.host->hostname, snapshot.host->model});
    for (std::string& phrase : HostDetails(*snapshot.host, charset))
      phrases.push_back(std::move(phrase));
  }
  std::erase(phrases, "");
  return JoinFitting(phrases, columns);
}

Element MachineList(OverviewView& view, const std::vector<MachineState>& machines, int columns,
                    int rows) {
  const Style& style = view.style;
  const int shown = rows - 2;
  view.shown_by_machine = view.by_machine.value_or(PrefersMachineRows(machines, shown));
  const Overview overview = MakeOverview(machines, view.shown_by_machine, columns, style.charset);
  PlaceCursor(view, overview, shown);
  const Cursor& cursor = view.cursor;
  const int count = static_cast<int>(overview.rows.size());
  Elements lines = {ftxui::inverted(Cell(style, overview.titles, -columns))};
  for (int at = cursor.top; at < std::min(count, cursor.top + cursor.page); ++at) {
    const OverviewRow& row = overview.rows[at];
    const Link link = machines[row.machine].link;
    const Hue hue = link == Link::kDown || row.vanished ? Hue::kAlarm
                    : link == Link::kUp                 ? Hue::kPlain
                                                        : Hue::kPower;
    const Element line = Cell(style, row.text, -columns, hue);
    lines.push_back(at == cursor.row ? ftxui::underlined(ftxui::bold(line)) : line);
  }
  const OverviewRow& selected = overview.rows[cursor.row];
  lines.push_back(ftxui::filler());
  lines.push_back(Cell(style,
                       SelectionDetails(machines[selected.machine], selected.device, style.charset,
                                        absl::StrCat(cursor.row + 1, "/", count, " "), columns),
                       -columns));
  return ftxui::vbox(std::move(lines));
}

Element OverviewHelp(const Style& style) {
  return HelpPanel(style,
                   {{"Up Down", "Move in the list. Also Page Up, Page Down, Home and End"},
                    {"Enter", "Open the machine's full view. Esc comes back"},
                    {"x", "Switch between a row for each device and a row for each machine"},
                    {"?  q", "Show this help, or quit"},
                    {"", ""},
                    {"PROCESS", "The main user. +2 counts the other processes that have it open"},
                    {"python3?", "The process has the device open, but its load is unknown"},
                    {"VANISHED", "The machine had this device, and no longer lists it"},
                    {"DOWN", "The last request failed. accelstat keeps trying"},
                    {"SLOW", "The machine's next sample is late"}});
}

}  // namespace

void OverviewView::FollowCursor() {
  if (machine_of_row.empty()) return;
  cursor.Fit(static_cast<int>(machine_of_row.size()), cursor.page);
  machine = machine_of_row[cursor.row];
  const auto first = std::lower_bound(machine_of_row.begin(), machine_of_row.end(), machine);
  row_of_machine = cursor.row - static_cast<int>(first - machine_of_row.begin());
}

std::string Render(OverviewView& view, const std::vector<MachineState>& machines, int columns,
                   int rows) {
  const Style& style = view.style;
  const Element title = ftxui::hbox(
      {ftxui::bold(Text(style, "accelstat  ")), Text(style, CountMachines(machines)),
       ftxui::filler(), Text(style, absl::FormatTime("%T", absl::Now(), absl::LocalTimeZone()))});
  const int body_rows = std::max(rows - 2, 0);
  Element body = TooSmall(style, columns, rows);
  if (!body)
    body = view.help ? OverviewHelp(style) : MachineList(view, machines, columns, body_rows);
  const std::string hints =
      JoinFitting({"? help", "q quit", "Enter full view",
                   view.shown_by_machine ? "x a row per device" : "x a row per machine"},
                  columns);
  return ToFrame({title, body | ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, body_rows),
                  ftxui::dim(Text(style, hints))},
                 columns, rows);
}

}  // namespace accelstat::top
