#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/views/details.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"
#include "exporter/views/top/panels.h"
#include "exporter/views/units.h"

namespace accelstat::top {
namespace {

// A device's figures for the selected tab.
struct ShownDevice {
  const Device* device = nullptr;
  std::string application;
  std::vector<Load> loads;
  Memory memory;
  std::vector<std::string> details;
};

std::vector<ShownDevice> ShownDevices(const View& view) {
  const Process* const chosen = view.Chosen();
  std::vector<ShownDevice> all;
  for (const Device& device : view.snapshot->devices) {
    ShownDevice shown{&device, "", LoadsOf(device), MainMemory(device), DeviceDetails(device)};
    if (chosen != nullptr) {
      const DeviceUse* const use = FindUse(*chosen, device.name);
      if (use == nullptr) continue;
      shown.application = view.application;
      shown.loads = LoadsOf(device, *use);
      shown.memory.used_bytes = MainBytes(*use, device);
      shown.memory.basis = Basis::kMeasured;
      shown.details.clear();
    }
    if (shown.loads.empty()) shown.loads.push_back({"load"});
    all.push_back(std::move(shown));
  }
  return all;
}

std::string LoadText(const View& view, const Load& load, bool brief) {
  if (view.flops && load.flops) {
    const double tera = *load.flops / 1e12;
    return absl::StrFormat("%.*f%s", tera < 9.95 ? 1 : 0, tera, brief ? "T" : " TFLOPS");
  }
  const bool utf8 = view.style.charset == Charset::kUtf8;
  return absl::StrCat(load.at_least && load.ratio ? (utf8 ? "≥" : ">") : "", Percent(load.ratio));
}

std::string MemoryText(const Memory& memory, bool brief) {
  return absl::StrCat(memory.used_bytes && memory.basis == Basis::kClients ? "~" : "",
                      BytesOf(memory.used_bytes, brief ? std::nullopt : memory.total_bytes));
}

const History::Values* LoadHistory(const View& view, const ShownDevice& shown, const Load& load) {
  return view.history.Find(
      {shown.application, shown.device->name, load.awake ? "awake" : "load", load.label});
}

std::vector<std::string> Readouts(const View& view, const Device& device) {
  std::vector<std::string> readouts;
  if (device.power_watts || device.power_ratio) readouts.push_back(FormatPower(device));
  if (const auto hertz = MainHertz(device)) readouts.push_back(Megahertz(hertz));
  if (const auto celsius = Highest(device.temperatures_celsius)) {
    readouts.push_back(Celsius(celsius, view.style.charset));
  }
  return readouts;
}

Element DeviceHeading(const View& view, const ShownDevice& shown, int columns, bool with_memory) {
  const Device& device = *shown.device;
  std::vector<std::string> readouts = Readouts(view, device);
  if (with_memory && shown.memory.used_bytes) {
    readouts.insert(readouts.begin(), MemoryText(shown.memory, false));
  }
  const std::string right = absl::StrJoin(readouts, "  ");
  const int room = columns - static_cast<int>(Columns(right) + Columns(device.name)) - 3;
  const std::string alarms = JoinFitting(DeviceAlarms(device), room - 2);
  const int model = room - static_cast<int>(Columns(alarms)) - (alarms.empty() ? 0 : 2);
  return ftxui::hbox({ftxui::bold(Text(view.style, device.name + "  ")),
                      Cell(view.style, device.model, -std::max(model, 1)), ftxui::filler(),
                      Text(view.style, alarms.empty() ? "" : alarms + "  ", Hue::kAlarm),
                      Text(view.style, right)});
}

struct DetailLevel {
  bool details = false;
  bool memory = false;
  bool power = false;
  int first_height = 1;  // The graph height for a device's first engine, or for each core.
};

Element DeviceBlock(const View& view, const ShownDevice& shown, int columns,
                    const DetailLevel& room) {
  const Device& device = *shown.device;
  Elements rows = {DeviceHeading(view, shown, columns, !room.memory)};
  const auto add = [&](Gauge gauge, int height = 1) {
    gauge.label.insert(0, "  ");
    rows.push_back(GaugeRow(view.style, gauge, columns, height));
  };
  for (const Load& load : shown.loads) {
    const History::Values* const history = LoadHistory(view, shown, load);
    add({load.label, LoadText(view, load, false), load.ratio, 0, history, 1,
         load.awake ? Hue::kAwake : Hue::kLoad, history == nullptr ? "see doctor" : ""},
        history != nullptr && (load.core || &load == &shown.loads.front()) ? room.first_height : 1);
  }
  if (const Memory& memory = shown.memory; room.memory && memory.used_bytes) {
    Gauge gauge{.label = "memory",
                .figure = MemoryText(memory, false),
                .values = view.history.Find({shown.application, device.name, "memory"}),
                .top = memory.total_bytes,
                .hue = Hue::kMemory};
    if (memory.total_bytes > 0U) gauge.ratio = static_cast<double>(*memory.used_bytes) / *gauge.top;
    add(gauge);
  }
  if (room.power && device.power_watts && shown.application.empty()) {
    Gauge gauge{.label = "power",
                .figure = Watts(device.power_watts),
                .values = view.history.Find({"", device.name, "power"}),
                .top = device.power_limit_watts,
                .hue = Hue::kPower};
    if (gauge.top > 0) gauge.ratio = *device.power_watts / *gauge.top;
    add(gauge);
  }
  if (room.details && !shown.details.empty()) {
    rows.push_back(Text(view.style, "  " + JoinFitting(shown.details, columns - 2)));
  }
  return ftxui::vbox(std::move(rows));
}

Element DeviceBlocks(const View& view, const std::vector<ShownDevice>& devices, int columns,
                     const DetailLevel& room) {
  Elements blocks;
  blocks.reserve(devices.size());
  for (const ShownDevice& shown : devices)
    blocks.push_back(DeviceBlock(view, shown, columns, room));
  return ftxui::vbox(std::move(blocks));
}

Element DenseCell(const View& view, const ShownDevice& shown, const Load& load, int width) {
  const Style& style = view.style;
  const Hue hue = load.awake ? Hue::kAwake : Hue::kLoad;
  const int label = !load.core ? std::min(width / 2, 7) : width >= 20 ? 4 : 0;
  const int bar = std::max(width - label - 7, 0) / 2;
  const std::string name = load.core ? absl::StrCat(*load.core) : load.label;
  return ftxui::hbox({ftxui::dim(Cell(style, label > 0 ? name.substr(0, label - 1) : "", label)),
                      Cell(style, LoadText(view, load, true), 5), Text(style, " "),
                      Bar(style, load.ratio, bar, hue), Text(style, bar > 0 ? " " : ""),
                      Graph(style, LoadHistory(view, shown, load), 1, 1, Hue::kMemory)}) |
         ftxui::size(ftxui::WIDTH, ftxui::EQUAL, width);
}

Element DensePanel(const View& view, const std::vector<ShownDevice>& devices, int columns,
                   int max_rows) {
  const int readouts = columns >= 120 ? 24 : 0;
  size_t widest = 1;
  for (const ShownDevice& shown : devices) widest = std::max(widest, shown.loads.size());
  const int room = std::max(columns - 9 - 10 - readouts, 6);
  const auto per_row = std::min(widest, static_cast<size_t>(room / 6));
  Elements rows;
  for (const ShownDevice& shown : devices) {
    const bool alarmed = !DeviceAlarms(*shown.device).empty();
    for (size_t first = 0; first < shown.loads.size(); first += per_row) {
      const std::string name = first > 0 ? "" : shown.device->name + (alarmed ? "!" : "");
      Elements cells = {
          ftxui::bold(Cell(view.style, name, -9, alarmed ? Hue::kAlarm : Hue::kPlain))};
      for (size_t i = first; i < std::min(first + per_row, shown.loads.size()); ++i) {
        cells.push_back(DenseCell(view, shown, shown.loads[i], room / static_cast<int>(per_row)));
      }
      cells.push_back(ftxui::filler());
      if (first == 0) {
        cells.push_back(Cell(view.style, MemoryText(shown.memory, true), 10));
        cells.push_back(
            Cell(view.style, JoinFitting(Readouts(view, *shown.device), readouts - 1), readouts));
      }
      rows.push_back(ftxui::hbox(std::move(cells)));
    }
  }
  if (const int count = static_cast<int>(rows.size()); count > max_rows && max_rows > 0) {
    rows.resize(max_rows - 1);
    rows.push_back(
        Text(view.style, absl::StrCat(count - max_rows + 1, " more rows need a larger window")));
  }
  return ftxui::vbox(std::move(rows));
}

size_t MinimumRows(const std::vector<ShownDevice>& devices) {
  size_t rows = 0;
  for (const ShownDevice& shown : devices) rows += 1 + shown.loads.size();
  return rows;
}

// Drops the engines that have done nothing for as long as the graphs remember. Keeps each device's
// first engine, and all cores.
void DropUnusedEngines(const View& view, std::vector<ShownDevice>& devices) {
  for (ShownDevice& shown : devices) {
    const auto is_unused = [&](const Load& load) {
      const History::Values* const values = LoadHistory(view, shown, load);
      return !load.core && !load.at_least && load.ratio == 0 && values != nullptr &&
             std::none_of(values->begin(), values->end(), [](float value) { return value > 0; });
    };
    shown.loads.erase(std::remove_if(shown.loads.begin() + 1, shown.loads.end(), is_unused),
                      shown.loads.end());
  }
}

}  // namespace

Element DevicePanel(const View& view, int columns, int target_rows, int max_rows) {
  std::vector<ShownDevice> devices = ShownDevices(view);
  if (devices.empty()) {
    return Text(view.style, view.Chosen() != nullptr ? "This process has used no accelerator."
                                                     : WhyNoDevices(*view.snapshot));
  }
  if (std::cmp_greater(MinimumRows(devices), target_rows)) DropUnusedEngines(view, devices);
  if (std::cmp_greater(MinimumRows(devices), max_rows))
    return DensePanel(view, devices, columns, max_rows);

  constexpr DetailLevel kDetailLevels[] = {{true},
                                           {true, true},
                                           {true, true, true},
                                           {true, true, true, 2},
                                           {true, true, true, 3},
                                           {true, true, true, 5},
                                           {true, true, true, 8}};
  Element best = DeviceBlocks(view, devices, columns, {});
  for (const DetailLevel& room : kDetailLevels) {
    Element panel = DeviceBlocks(view, devices, columns, room);
    if (RowsOf(panel) > target_rows) break;
    best = std::move(panel);
  }
  return best;
}

}  // namespace accelstat::top
