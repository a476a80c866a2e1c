#include "exporter/terminal/table.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/report/summary.h"
#include "exporter/terminal/units.h"

namespace accelstat {
namespace {

// With a space between each two. A negative width aligns left.
using Widths = std::array<int, 7>;
using Cells = std::array<std::string, 7>;
constexpr Widths kDeviceWidths = {-7, -24, 9, 14, 6, 9, 5};
constexpr Widths kProcessWidths = {7, -8, -23, -7, -14, 9, 6};
constexpr std::string_view kIndent = "        ";

// Classes that models run on come first.
int Rank(const ClassLoad& load) {
  return load.name == "compute" ? 0 : (load.name == "render" ? 1 : 2);
}

std::string Where(const Who& who) {
  if (who.pod.empty()) return who.container.empty() ? "" : "container " + who.container;
  return absl::StrCat("pod ", who.kubernetes_namespace, "/", who.pod,
                      who.container.empty() ? "" : ", container ", who.container);
}

double TopLoad(const Process& process) {
  double top = 0;
  for (const DeviceUse& use : process.devices) {
    for (const ClassLoad& load : LoadByClass(use.engines)) top = std::max(top, load.ratio);
  }
  return top;
}

class Table {
 public:
  Table(const Snapshot& snapshot, Charset charset) : snapshot_(snapshot), charset_(charset) {}

  std::string Render() && {
    AddDevices();
    AddProcesses();
    if (snapshot_.host) AddHost(*snapshot_.host);
    AddNotes();
    return ForTerminal(text_, charset_);
  }

 private:
  void AddRow(const Widths& widths, const Cells& cells) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      line += widths[i] < 0 ? AlignLeft(cells[i], -widths[i]) : AlignRight(cells[i], widths[i]);
      line += ' ';
    }
    absl::StrAppend(&text_, absl::StripTrailingAsciiWhitespace(line), "\n");
  }

  void AddDetails(std::vector<std::string> details) {
    for (std::string& detail : details) detail = Shorten(detail, kScreenColumns - kIndent.size());
    if (!details.empty()) text_ += Wrap(kIndent, details, "  ");
  }

  std::string_view AtLeast() const { return charset_ == Charset::kUtf8 ? "≥" : ">="; }

  std::string Busy(const Device& device, std::optional<double> ratio, Basis basis) {
    const bool too_low = ratio && basis == Basis::kClients && device.clients_incomplete;
    used_at_least_ = used_at_least_ || too_low;
    return absl::StrCat(too_low ? AtLeast() : "", Percent(ratio));
  }

  std::string MemoryCell(const Memory& memory) {
    const bool estimated = memory.used_bytes && memory.basis == Basis::kClients;
    used_estimate_ = used_estimate_ || estimated;
    return absl::StrCat(estimated ? "~" : "", BytesOf(memory.used_bytes, memory.total_bytes));
  }

  std::vector<std::string> DeviceDetails(const Device& device) {
    std::vector<std::string> details;
    std::vector<ClassLoad> loads = LoadByClass(device.engines);
    std::stable_sort(loads.begin(), loads.end(),
                     [](const ClassLoad& a, const ClassLoad& b) { return Rank(a) < Rank(b); });
    for (const ClassLoad& load : loads) {
      if (loads.size() == 1 && device.name.starts_with(load.name)) break;
      const auto engine = std::find_if(device.engines.begin(), device.engines.end(),
                                       [&](const Engine& e) { return e.id.name == load.name; });
      details.push_back(absl::StrCat(load.name, " ", Busy(device, load.ratio, engine->basis)));
    }
    for (const Memory& memory : device.memory) {
      if (memory.location == MainMemory(device).location || memory.used_bytes.value_or(0) == 0)
        continue;
      details.push_back(
          absl::StrCat(LocationWord(memory.location), " memory ", MemoryCell(memory)));
    }
    return details;
  }

  static std::string_view LocationWord(Location location) {
    return location == Location::kUnknown ? "other" : Name(location);
  }

  void AddDevices() {
    if (snapshot_.devices.empty()) {
      text_ += "No accelerator found. To see what was tried: accelstat doctor\n";
      return;
    }
    AddRow(kDeviceWidths, {"DEVICE", "MODEL", "BUSY", "MEMORY", "POWER", "CLOCK", "TEMP"});
    for (const Device& device : snapshot_.devices) {
      AddRow(kDeviceWidths, {device.name, device.model.empty() ? device.driver : device.model,
                             Busy(device, device.utilization_ratio, device.utilization_basis),
                             MemoryCell(MainMemory(device)), Watts(device.power_watts),
                             Megahertz(MainHertz(device)),
                             Celsius(Highest(device.temperatures_celsius), charset_)});
      AddDetails(DeviceDetails(device));
    }
  }

  // A row for each engine class in use, the busiest first.
  static std::vector<std::string> LoadCells(const DeviceUse& use) {
    if (!use.attached) return {"closed"};
    std::vector<ClassLoad> loads = LoadByClass(use.engines);
    if (loads.empty()) return {"-"};
    std::stable_sort(loads.begin(), loads.end(),
                     [](const ClassLoad& a, const ClassLoad& b) { return a.ratio > b.ratio; });
    std::vector<std::string> cells;
    for (const ClassLoad& load : loads) {
      if (load.ratio < (cells.empty() ? 0.0001 : 0.01)) break;
      const std::string percent = Percent(load.ratio);
      const size_t room = -kProcessWidths[4] - percent.size() - 1;
      cells.push_back(absl::StrCat(AlignLeft(load.name, room), " ", percent));
    }
    if (cells.empty()) cells.emplace_back("idle");
    return cells;
  }

  void AddProcess(const Process& process) {
    Cells cells = {process.pid ? absl::StrCat(*process.pid) : "-",
                   process.user.empty() ? "-" : process.user,
                   absl::StrCat(process.who.process, " ", process.script),
                   "none",
                   "-",
                   "-",
                   Percent(process.cpu_ratio)};
    absl::StripTrailingAsciiWhitespace(&cells[2]);
    std::vector<std::string> details;
    if (std::string where = Where(process.who); !where.empty()) details.push_back(std::move(where));
    for (const DeviceUse& use : process.devices) {
      const Device* const device = FindDevice(snapshot_, use.device);
      const auto main_bytes = device != nullptr ? MainBytes(use, *device) : std::nullopt;
      cells[3] = use.device;
      cells[5] = Bytes(main_bytes);
      for (std::string& load : LoadCells(use)) {
        cells[4] = std::move(load);
        AddRow(kProcessWidths, cells);
        cells = {};
      }
      // A model that does not fit spills into system memory.
      for (const auto& [location, bytes] : BytesByLocation(use.memory)) {
        if (device == nullptr || location == MainMemory(*device).location) continue;
        if (bytes <= main_bytes.value_or(0) / 10) continue;
        details.push_back(
            absl::StrCat("+", Bytes(bytes), " of ", LocationWord(location), " memory"));
      }
    }
    if (process.devices.empty()) AddRow(kProcessWidths, cells);
    AddDetails(details);
  }

  void AddProcesses() {
    if (snapshot_.processes.empty()) return;
    std::vector<std::pair<double, const Process*>> by_load;
    by_load.reserve(snapshot_.processes.size());
    for (const Process& process : snapshot_.processes)
      by_load.emplace_back(-TopLoad(process), &process);
    std::sort(by_load.begin(), by_load.end());
    text_ += "\n";
    AddRow(kProcessWidths, {"PID", "USER", "PROCESS", "DEVICE", "LOAD", "MEMORY", "CPU"});
    for (const auto& [load, process] : by_load) AddProcess(*process);
  }

  void AddHost(const Host& host) {
    std::string cpu = "CPU " + Percent(host.cpu_busy_ratio);
    if (host.cpus) absl::StrAppend(&cpu, " of ", *host.cpus);
    if (const auto hertz = Highest(host.cpu_frequency_hertz))
      absl::StrAppend(&cpu, ", ", Megahertz(hertz));
    if (const auto celsius = Highest(host.temperatures_celsius)) {
      absl::StrAppend(&cpu, ", ", Celsius(celsius, charset_));
    }
    if (host.package_energy_joules && host.package_energy_joules->rate) {
      absl::StrAppend(&cpu, ", package ", Watts(host.package_energy_joules->rate));
    }
    std::string dram = absl::StrCat("DRAM ", host.memory_available_estimated ? "~" : "",
                                    BytesOf(UsedBytes(host), host.memory_total_bytes));
    if (host.swap_used_bytes > 0U) absl::StrAppend(&dram, ", swap ", Bytes(host.swap_used_bytes));
    text_ += "\n" + Wrap("", {cpu, dram}, "   ");
  }

  // One line, which ends in a count if the names do not fit.
  void AddNote(std::string_view lead, const std::vector<std::string>& names) {
    for (size_t shown = names.size(); shown > 0; --shown) {
      std::string line = absl::StrCat(
          lead, absl::StrJoin(names.begin(), names.begin() + static_cast<ptrdiff_t>(shown), ", "));
      if (shown < names.size()) absl::StrAppend(&line, ", ", names.size() - shown, " more");
      line += " (see doctor)";
      if (Columns(line) > kScreenColumns && shown > 1) continue;
      absl::StrAppend(&text_, Shorten(line, kScreenColumns), "\n");
      return;
    }
  }

  void AddNotes() {
    std::vector<std::string> legend;
    if (used_at_least_) legend.push_back(absl::StrCat(AtLeast(), " some processes cannot be read"));
    if (used_estimate_) legend.emplace_back("~ estimate: the sum over processes");
    if (!legend.empty()) text_ += Wrap("", legend, "   ");

    std::vector<std::string> denied;
    std::vector<std::string> failing;
    // The host's come last, as they matter least.
    for (const bool host : {false, true}) {
      for (const ProbeState& probe : snapshot_.probes) {
        if (!probe.present || (probe.name == "host") != host) continue;
        if (!probe.up) failing.push_back(probe.name + " probe");
        for (const Source& source : probe.sources) {
          if (source.state != SourceState::kDenied &&
              (source.state != SourceState::kFailing || !probe.up))
            continue;
          auto& names = source.state == SourceState::kDenied ? denied : failing;
          if (std::count(names.begin(), names.end(), source.name) == 0)
            names.push_back(source.name);
        }
      }
    }
    AddNote("More privilege would add: ", denied);
    AddNote("Failing: ", failing);
  }

  const Snapshot& snapshot_;
  const Charset charset_;
  std::string text_;
  bool used_at_least_ = false;
  bool used_estimate_ = false;
};

}  // namespace

std::string RenderTable(const Snapshot& snapshot, Charset charset) {
  return Table(snapshot, charset).Render();
}

}  // namespace accelstat
