#include "exporter/views/overview.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "exporter/views/details.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"
#include "exporter/views/words.h"

namespace accelstat {
namespace {

using OverviewCells = std::vector<std::string>;

constexpr char kVanishedLabel[] = "VANISHED";

std::string_view LinkLabel(Link link) {
  return link == Link::kDown ? "DOWN" : link == Link::kSlow ? "SLOW" : "WAITING";
}

std::string_view AtLeastMark(Charset charset) { return charset == Charset::kUtf8 ? "≥" : ">="; }

// Returns names of at most `columns`. A name that is too long first loses its scheme and the end
// that all names share, such as a domain, and then its start, where names differ the least.
std::vector<std::string> ShortNames(const std::vector<MachineState>& machines, size_t columns) {
  std::string_view end = machines.size() > 1 ? std::string_view(machines.front().name) : "";
  size_t longest = 0;
  for (const MachineState& machine : machines) {
    end = absl::FindLongestCommonSuffix(end, machine.name);
    longest = std::max(longest, machine.name.size());
  }
  end.remove_prefix(std::min(end.find_first_of(".:/"), end.size()));
  std::vector<std::string> names;
  for (const MachineState& machine : machines) {
    std::string_view name = machine.name;
    if (longest > columns) {
      name =
          absl::StripPrefix(absl::StripPrefix(absl::StripSuffix(name, end), "http://"), "https://");
    }
    if (name.size() <= columns) {
      names.emplace_back(name);
      continue;
    }
    name.remove_prefix(name.size() + 2 - columns);
    if (const size_t slash = name.find('/'); slash < name.size() - 1) name.remove_prefix(slash);
    names.push_back(absl::StrCat("..", name));
  }
  return names;
}

std::string DeviceName(const Device& device) {
  return device.name + (DeviceAlarms(device).empty() ? "" : "!");
}

std::string BusyText(const Device& device, Charset charset) {
  const std::optional<double> awake = AwakeRatio(device);
  if (!device.utilization_ratio) return awake ? "awake " + Percent(awake) : "-";
  const bool too_low = device.utilization_basis == Basis::kClients && device.clients_incomplete;
  return absl::StrCat(too_low ? AtLeastMark(charset) : "", Percent(device.utilization_ratio));
}

// Returns the main user of `device`, or of any device if that is null, and the number of other
// processes that have it open. A main user that shows no load is marked as idle or as unknown.
std::string TopUser(const Snapshot& snapshot, const Device* device, size_t columns) {
  std::string name;
  std::string_view word;
  std::pair<double, uint64_t> best(-1, 0);
  int holders = 0;
  for (const Process& process : snapshot.processes) {
    bool holds = false;
    for (const DeviceUse& use : process.devices) {
      if (!use.attached || (device != nullptr && use.device != device->name)) continue;
      holds = true;
      const double load = Busiest(LoadByClass(use.engines)).value_or(ClassLoad()).ratio;
      const std::pair<double, uint64_t> rank = UserRank(process, use, snapshot);
      if (rank <= best) continue;
      best = rank;
      name = ShortNameOf(process);
      word = load >= kLeastLoad ? "" : WordForNoLoad(process, use);
    }
    if (holds) ++holders;
  }
  if (holders == 0) return "-";
  std::string rest = word == "unknown" ? "?" : word == "idle" ? " (idle)" : "";
  if (holders > 1) absl::StrAppend(&rest, " +", holders - 1);
  return Shorten(name, std::max(columns, rest.size() + 6) - rest.size()) + rest;
}

// Lists the devices with their loads. If they do not fit, the busiest come first.
std::string DeviceLoads(const Snapshot& snapshot, size_t columns, Charset charset) {
  struct Item {
    std::string text;
    bool alarm = false;
    std::optional<double> load;
  };
  std::vector<Item> items;
  for (const std::string& name : snapshot.missing_devices)
    items.push_back({absl::StrCat(name, "! ", kVanishedLabel), true, 1.0});
  for (const Device& device : snapshot.devices) {
    items.push_back({absl::StrCat(DeviceName(device), " ", BusyText(device, charset)),
                     !DeviceAlarms(device).empty(), device.utilization_ratio});
  }
  const size_t total = items.size();
  const auto list = [&] {
    std::string text =
        absl::StrJoin(items, "  ", [](std::string* out, const Item& item) { *out += item.text; });
    return items.size() < total ? absl::StrCat(text, "  +", total - items.size()) : text;
  };
  if (Columns(list()) <= columns) return list();
  // A device that has vanished, is throttled or is unhealthy must not be the one that is left out.
  absl::c_stable_sort(items, [](const Item& a, const Item& b) {
    return std::pair(a.alarm, a.load) > std::pair(b.alarm, b.load);
  });
  items.resize(std::min(items.size(), columns / 4 + 1));
  while (items.size() > 1 && Columns(list()) > columns) items.pop_back();
  return list();
}

struct OverviewColumn {
  std::string_view title;
  bool left = false;
  size_t min_width = 0;  // Keeps the columns still while the figures change.
  size_t max_width = 0;  // 0 hides the column.
};

// The columns between the machine's name and the process, which takes the remaining width.
std::vector<OverviewColumn> MiddleColumns(bool by_machine, size_t columns) {
  const auto from = [&](size_t needed, size_t width) { return columns >= needed ? width : 0; };
  if (by_machine) {
    const size_t loads = columns * 2 / 5;
    return {
        {"HOST", true, 0, from(120, 16)}, {"DEVICES", true, loads, loads}, {"CPU", false, 4, 4}};
  }
  return {{"HOST", true, 0, from(140, 16)},   {"DEVICE", true, 0, 10},
          {"MODEL", true, 0, from(110, 24)},  {"BUSY", false, 5, 10},
          {"MEMORY", false, 9, from(60, 14)}, {"POWER", false, 6, from(80, 7)},
          {"TEMP", false, 4, from(80, 5)}};
}

OverviewCells MiddleCells(const Snapshot& snapshot, const Device* device, size_t loads_width,
                          Charset charset) {
  const std::string hostname = snapshot.host ? snapshot.host->hostname : "";
  if (device == nullptr) {
    return {hostname, DeviceLoads(snapshot, loads_width, charset),
            Percent(snapshot.host ? snapshot.host->cpu_busy_ratio : std::nullopt)};
  }
  const Memory memory = MainMemory(*device);
  return {hostname,
          DeviceName(*device),
          device->model.empty() ? device->driver : device->model,
          BusyText(*device, charset),
          absl::StrCat(memory.used_bytes && memory.basis == Basis::kClients ? "~" : "",
                       BytesOf(memory.used_bytes, memory.total_bytes)),
          FormatPower(*device),
          Celsius(Highest(device->temperatures_celsius), charset)};
}

OverviewCells VanishedCells(const Snapshot& snapshot, const std::string& name) {
  return {
      snapshot.host ? snapshot.host->hostname : "", name + "!", "-", kVanishedLabel, "-", "-", "-"};
}

// Returns the text of a machine's only row if the machine has no device to show, or else "".
std::string WhyNoDeviceRows(const MachineState& machine) {
  if (machine.link != Link::kUp)
    return absl::StrCat(LinkLabel(machine.link), ": ", machine.problem);
  const Snapshot& snapshot = *machine.snapshot;
  if (!snapshot.devices.empty() || !snapshot.missing_devices.empty()) return "";
  const ProbeState* const starting = FindStartingProbe(snapshot);
  return starting != nullptr ? absl::StrCat("the ", starting->name, " probe is starting")
                             : "no accelerator found";
}

std::string JoinCells(const std::vector<OverviewColumn>& layout, const std::vector<size_t>& widths,
                      const OverviewCells& cells) {
  std::string text;
  for (size_t i = 0; i < layout.size(); ++i) {
    if (widths[i] == 0) continue;
    absl::StrAppend(&text, (layout[i].left ? AlignLeft : AlignRight)(cells[i], widths[i]), " ");
  }
  return text;
}

// Returns what the rows' marks cannot say: the alarms, and why figures may be missing.
std::vector<std::string> MachineNotes(const Snapshot& snapshot) {
  std::vector<std::string> notes;
  for (const Device& device : snapshot.devices) {
    if (const std::vector<std::string> alarms = DeviceAlarms(device); !alarms.empty())
      notes.push_back(absl::StrCat(device.name, " ", absl::StrJoin(alarms, ", ")));
  }
  for (std::string& note : ProbeNotes(snapshot)) notes.push_back(std::move(note));
  return notes;
}

std::string WrapWords(std::string_view lead, std::string_view text) {
  std::vector<std::string> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  for (std::string& word : words) word = Shorten(word, kScreenColumns - Columns(lead));
  return Wrap(lead, words, " ");
}

}  // namespace

Overview MakeOverview(const std::vector<MachineState>& machines, bool by_machine, size_t columns,
                      Charset charset) {
  const std::vector<std::string> names = ShortNames(machines, std::max<size_t>(columns / 4, 12));
  size_t name_width = 7;
  for (const std::string& name : names) name_width = std::max(name_width, name.size());

  const std::vector<OverviewColumn> layout = MiddleColumns(by_machine, columns);
  OverviewCells titles;
  for (const OverviewColumn& column : layout) titles.emplace_back(column.title);
  Overview overview;
  std::vector<OverviewCells> cells;  // Of each row. Empty if the row has no figures.
  for (size_t i = 0; i < machines.size(); ++i) {
    const MachineState& machine = machines[i];
    const std::string lead = AlignLeft(names[i], name_width) + " ";
    const auto add = [&](const Device* device) {
      overview.rows.push_back({i, device, lead});
      cells.push_back(MiddleCells(*machine.snapshot, device, layout[1].max_width, charset));
    };
    if (const std::string why = WhyNoDeviceRows(machine); !why.empty()) {
      overview.rows.push_back({i, nullptr, lead + why});
      cells.emplace_back();
    } else if (by_machine) {
      add(nullptr);
    } else {
      for (const Device& device : machine.snapshot->devices) add(&device);
      for (const std::string& name : machine.snapshot->missing_devices) {
        overview.rows.push_back({i, nullptr, lead, /*vanished=*/true});
        cells.push_back(VanishedCells(*machine.snapshot, name));
      }
    }
  }

  std::vector<size_t> widths;
  for (size_t i = 0; i < layout.size(); ++i) {
    size_t width = std::max(layout[i].min_width, titles[i].size());
    for (const OverviewCells& row : cells)
      width = std::max(width, row.empty() ? 0 : Columns(row[i]));
    widths.push_back(std::min(width, layout[i].max_width));
  }
  overview.titles = AlignLeft("MACHINE", name_width + 1) + JoinCells(layout, widths, titles);
  const size_t rest = columns - std::min(Columns(overview.titles), columns);
  overview.titles = Shorten(overview.titles + "PROCESS", columns);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    OverviewRow& row = overview.rows[i];
    const std::string user =
        row.vanished ? "-" : TopUser(*machines[row.machine].snapshot, row.device, rest);
    row.text = Shorten(absl::StrCat(row.text, JoinCells(layout, widths, cells[i]), user), columns);
  }
  return overview;
}

std::string CountMachines(const std::vector<MachineState>& machines) {
  std::string text = Counted(machines.size(), "machine");
  for (const Link link : {Link::kDown, Link::kSlow, Link::kWaiting}) {
    const auto count = absl::c_count_if(
        machines, [&](const MachineState& machine) { return machine.link == link; });
    if (count > 0) absl::StrAppend(&text, ", ", count, " ", absl::AsciiStrToLower(LinkLabel(link)));
  }
  return text;
}

std::string RenderOverview(const std::vector<MachineState>& machines, Charset charset) {
  const Overview overview = MakeOverview(machines, /*by_machine=*/false, kScreenColumns, charset);
  const size_t indent = overview.titles.find("DEVICE");
  std::string text = overview.titles + "\n";
  bool at_least = false;
  bool estimate = false;
  bool doubt = false;
  for (const OverviewRow& row : overview.rows) {
    if (row.device == nullptr) {
      text += row.vanished ? row.text + "\n"
                           : WrapWords(row.text.substr(0, indent), row.text.substr(indent));
      continue;
    }
    absl::StrAppend(&text, row.text, "\n");
    const Memory memory = MainMemory(*row.device);
    doubt = doubt || absl::StrContains(row.text, '?');
    at_least = at_least || BusyText(*row.device, charset).starts_with(AtLeastMark(charset));
    estimate = estimate || (memory.used_bytes && memory.basis == Basis::kClients);
  }
  absl::StrAppend(&text, "\n", CountMachines(machines),
                  ". For one machine in full: accelstat --url=MACHINE\n");
  std::vector<std::string> legend;
  if (at_least)
    legend.push_back(absl::StrCat(AtLeastMark(charset), " some work may not be counted"));
  if (estimate) legend.emplace_back("~ estimate: the sum over processes");
  if (doubt) legend.emplace_back("? the process's load is unknown");
  if (!legend.empty()) text += Wrap("", legend, "   ");
  for (const MachineState& machine : machines) {
    if (machine.link != Link::kUp) continue;
    for (const std::string& note : MachineNotes(*machine.snapshot))
      text += WrapWords("- ", absl::StrCat(machine.name, ": ", note));
  }
  return ForTerminal(text, charset);
}

}  // namespace accelstat
