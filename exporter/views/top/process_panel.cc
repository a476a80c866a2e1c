#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/views/details.h"
#include "exporter/views/explanations.h"
#include "exporter/views/natural_order.h"
#include "exporter/views/summary.h"
#include "exporter/views/top/panels.h"
#include "exporter/views/units.h"

namespace accelstat::top {
namespace {

enum ListColumn {
  kPidColumn,
  kUserColumn,
  kNameColumn,
  kPodColumn,
  kDeviceColumn,
  kLoadColumn,
  kMemoryColumn,
  kCpuColumn,
  kListColumns
};

struct ProcessRow {
  const Process* process = nullptr;
  std::optional<ClassLoad> load;
  std::optional<uint64_t> bytes;
  std::pair<double, uint64_t> rank = {-1, 0};  // The key of the order by load.
  std::array<std::string, kListColumns> cells;
};

ProcessRow MakeProcessRow(const Process& process, const Snapshot& snapshot, Charset charset) {
  ProcessRow row{&process};
  std::string device = process.busy_unknown.empty() ? "none" : "unknown";
  std::string word = "-";
  const char* mark = " ";
  for (const DeviceUse& use : process.devices) {
    const std::optional<ClassLoad> load = Busiest(LoadByClass(use.engines));
    const bool busier = load && (!row.load || load->ratio > row.load->ratio);
    if (busier) row.load = load;
    // The order must agree with the LOAD column, which covers only the process's own cores.
    const auto [share, held] = UserRank(process, use, snapshot);
    row.rank = std::max(row.rank, {std::max(share, load ? load->ratio : 0), held});
    if (busier) mark = IsLoadEstimated(use, snapshot) ? " ~" : " ";
    if (busier || &use == &process.devices.front()) device = use.device;
    if (word == "-" || (word != "unknown" && use.attached)) word = WordForNoLoad(process, use);
    const Device* const whole = FindDevice(snapshot, use.device);
    if (const auto bytes = whole != nullptr ? MainBytes(use, *whole) : std::nullopt) {
      row.bytes = row.bytes.value_or(0) + *bytes;
    }
  }
  if (process.devices.size() > 1) absl::StrAppend(&device, "+", process.devices.size() - 1);
  std::string load = word;
  if (row.load && row.load->ratio >= kLeastLoad) {
    const char* const at_least = charset == Charset::kUtf8 ? " ≥" : " >";
    load = absl::StrCat(Shorten(row.load->name, word == "unknown" ? 8 : 10),
                        word == "unknown" ? at_least : mark, Percent(row.load->ratio));
  }
  const ProcessLabels& labels = process.labels;
  row.cells = {process.pid ? absl::StrCat(*process.pid) : "-",
               process.user,
               NameOf(process),
               labels.pod.empty() ? labels.container
                                  : absl::StrCat(labels.kubernetes_namespace, "/", labels.pod),
               device,
               load,
               Bytes(row.bytes),
               Percent(process.cpu_ratio)};
  return row;
}

bool ComesFirst(const ProcessRow& a, const ProcessRow& b, SortKey key) {
  switch (key) {
    case SortKey::kLoad:
      return a.rank > b.rank;
    case SortKey::kMemory:
      return a.bytes > b.bytes;
    case SortKey::kCpu:
      return a.process->cpu_ratio > b.process->cpu_ratio;
    case SortKey::kPid:
      return a.process->pid < b.process->pid;
    case SortKey::kName:
      return NaturalLess(a.cells[kNameColumn], b.cells[kNameColumn]);
    case SortKey::kPod:
      break;
  }
  return NaturalLess(a.cells[kPodColumn], b.cells[kPodColumn]);
}

std::vector<ProcessRow> VisibleProcessRows(const View& view) {
  std::vector<ProcessRow> rows;
  for (const Process* process : view.ChosenProcesses()) {
    ProcessRow row = MakeProcessRow(*process, *view.snapshot, view.style.charset);
    std::string words = absl::StrJoin(row.cells.begin(), row.cells.begin() + kDeviceColumn, " ");
    absl::StrAppend(&words, " ", process->labels.container, " ", process->labels.tag);
    for (const DeviceUse& use : process->devices) absl::StrAppend(&words, " ", use.device);
    if (absl::StrContainsIgnoreCase(words, view.filter)) rows.push_back(std::move(row));
  }
  std::stable_sort(rows.begin(), rows.end(), [&](const ProcessRow& a, const ProcessRow& b) {
    return view.reversed ? ComesFirst(b, a, view.sort) : ComesFirst(a, b, view.sort);
  });
  return rows;
}

std::array<std::string, kListColumns> Titles(const View& view) {
  std::array<std::string, kListColumns> titles = {"PID",    "USER", "PROCESS", "POD",
                                                  "DEVICE", "LOAD", "MEMORY",  "CPU"};
  constexpr ListColumn kSorted[] = {kLoadColumn, kMemoryColumn, kCpuColumn,
                                    kPidColumn,  kNameColumn,   kPodColumn};
  const bool descending = (view.sort <= SortKey::kCpu) != view.reversed;
  const bool utf8 = view.style.charset == Charset::kUtf8;
  titles.at(kSorted[static_cast<size_t>(view.sort)]) +=
      descending ? (utf8 ? "▼" : "v") : (utf8 ? "▲" : "^");
  return titles;
}

// An empty list proves nothing if accelstat cannot see every process that uses a device.
std::string_view WhyNoProcess(const View& view) {
  if (!view.filter.empty()) return "No process matches.";
  const Snapshot& snapshot = *view.snapshot;
  const bool hidden = snapshot.processes_unreadable > 0 ||
                      std::any_of(snapshot.devices.begin(), snapshot.devices.end(),
                                  [](const Device& one) { return one.accounting.users_hidden; });
  return hidden ? "No process is listed, but some may be hidden (see doctor)."
                : "No process has an accelerator open.";
}

// Returns the selected process's details, and in the remaining room why its load is unknown.
std::string DetailLine(const View& view, const Process& process, std::string lead, int columns) {
  std::vector<std::string> details = ProcessDetails(process, *view.snapshot);
  details.insert(details.begin(), std::move(lead));
  std::string line = JoinFitting(details, columns);
  for (const auto& [name, doubt] : process.busy_unknown) {
    const Device* const device = FindDevice(*view.snapshot, name);
    if (device == nullptr || static_cast<int>(Columns(line)) + 24 > columns) continue;
    absl::StrAppend(&line, "  ", name, ": ",
                    ExplainDoubt(doubt, *device, SourcesOf(*device, *view.snapshot)).cause);
  }
  return Shorten(line, columns);
}

}  // namespace

Element ProcessPanel(View& view, int columns, int rows) {
  const std::vector<ProcessRow> listed = VisibleProcessRows(view);
  const bool pods = view.sort == SortKey::kPod ||
                    std::any_of(listed.begin(), listed.end(), [](const ProcessRow& row) {
                      return !row.cells[kPodColumn].empty();
                    });
  const int user = pods && columns < 100 ? 0 : 8;
  const int rest = std::max(columns - 48 - (user > 0 ? user + 1 : 0), 16) - 1;
  const int pod = pods ? std::min(rest / 2 + 1, 48) : 0;
  const std::array<int, kListColumns> widths = {
      7, -user, -(rest - pod), -std::max(pod - 1, 0), -10, 14, 8, 5};
  const auto line = [&](std::array<std::string, kListColumns> cells) {
    // If both do not fit, drop the namespace and keep the pod name.
    if (std::string& name = cells[kPodColumn]; static_cast<int>(Columns(name)) >= pod)
      name.erase(0, name.find('/') + 1);
    Elements parts;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths.at(i) == 0) continue;
      if (i > 0) parts.push_back(Text(view.style, " "));
      parts.push_back(Cell(view.style, cells.at(i), widths.at(i)));
    }
    return ftxui::hbox(std::move(parts));
  };

  const bool with_details = rows > 3;
  Cursor& cursor = view.process_cursor;
  const int count = static_cast<int>(listed.size());
  cursor.Fit(count, rows - (with_details ? 2 : 1));
  Elements lines = {ftxui::inverted(line(Titles(view)))};
  for (int row = cursor.top; row < std::min(count, cursor.top + cursor.page); ++row) {
    const Element element = line(listed[row].cells);
    lines.push_back(row == cursor.row ? ftxui::underlined(ftxui::bold(element)) : element);
  }
  if (listed.empty()) {
    lines.push_back(Text(view.style, WhyNoProcess(view)));
  } else if (with_details) {
    const Process& process = *listed[cursor.row].process;
    const std::string lead = absl::StrCat(cursor.row + 1, "/", count, " ", NameOf(process));
    lines.push_back(ftxui::filler());
    lines.push_back(Text(view.style, DetailLine(view, process, lead, columns)));
  }
  return ftxui::vbox(std::move(lines));
}

}  // namespace accelstat::top
