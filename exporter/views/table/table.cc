#include "exporter/views/table/table.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "exporter/views/details.h"
#include "exporter/views/explanations.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

// The device table and the process table both have seven columns.
using Cells = std::array<std::string, 7>;
using Widths = std::array<int, 7>;

// Returns one line of space-separated cells. A negative width aligns left.
std::string Row(const Widths& widths, const Cells& cells) {
  std::string line;
  for (size_t i = 0; i < cells.size(); ++i) {
    line += widths[i] < 0 ? AlignLeft(cells[i], -widths[i]) : AlignRight(cells[i], widths[i]);
    line += ' ';
  }
  return absl::StrCat(absl::StripTrailingAsciiWhitespace(line), "\n");
}

// Returns indented lines to print below a row, or "" if there are no details.
std::string Details(std::vector<std::string> details) {
  constexpr std::string_view kIndent = "         ";
  for (std::string& detail : details) detail = Shorten(detail, kScreenColumns - kIndent.size());
  return details.empty() ? "" : Wrap(kIndent, details, "  ");
}

std::string_view AtLeast(Charset charset) { return charset == Charset::kUtf8 ? "≥" : ">="; }

constexpr Widths kDeviceWidths = {-8, -22, 10, 14, 7, 8, 5};

class DeviceRenderer {
 public:
  explicit DeviceRenderer(Charset charset) : charset_(charset) {}

  std::string Render(const std::vector<Device>& devices) {
    std::string text =
        Row(kDeviceWidths, {"DEVICE", "MODEL", "BUSY", "MEMORY", "POWER", "CLOCK", "TEMP"});
    for (const Device& device : devices) text += RenderDevice(device);
    return text;
  }

  // Explains the marks that Render() has used.
  std::vector<std::string> Legend() const {
    std::vector<std::string> legend;
    if (used_at_least_)
      legend.push_back(absl::StrCat(AtLeast(charset_), " some work may not be counted"));
    if (used_estimate_) legend.emplace_back("~ estimate: the sum over processes");
    return legend;
  }

 private:
  std::string RenderDevice(const Device& device) {
    const std::optional<double> awake = AwakeRatio(device);
    const std::string busy = device.utilization_ratio || !awake
                                 ? Busy(device, device.utilization_ratio, device.utilization_basis)
                                 : "awake " + Percent(awake);
    const Memory main = MainMemory(device);
    const std::string text =
        Row(kDeviceWidths, {device.name, device.model.empty() ? device.driver : device.model, busy,
                            MemoryCell(main), FormatPower(device), Megahertz(MainHertz(device)),
                            Celsius(Highest(device.temperatures_celsius), charset_)});

    std::vector<std::string> details;
    if (Columns(device.model) > static_cast<size_t>(-kDeviceWidths[1]))
      details.push_back(device.model);
    // Awake time also covers the work that the sum over clients misses.
    if (awake && device.utilization_ratio && device.utilization_basis == Basis::kClients) {
      details.push_back("awake " + Percent(awake));
    }
    for (const Memory& memory : device.memory) {
      if (memory.location != main.location && memory.used_bytes > 0U) {
        details.push_back(
            absl::StrCat(LocationLabel(memory.location), " memory ", MemoryCell(memory)));
      }
    }
    for (const auto& more : {DeviceDetails(device), DeviceAlarms(device)})
      details.insert(details.end(), more.begin(), more.end());
    return text + Details(EngineDetails(device)) + Details(details);
  }

  std::string Busy(const Device& device, std::optional<double> ratio, Basis basis) {
    const bool too_low = ratio && basis == Basis::kClients && device.clients_incomplete;
    used_at_least_ = used_at_least_ || too_low;
    return absl::StrCat(too_low ? AtLeast(charset_) : "", Percent(ratio));
  }

  std::string MemoryCell(const Memory& memory) {
    const bool estimated = memory.used_bytes && memory.basis == Basis::kClients;
    used_estimate_ = used_estimate_ || estimated;
    return absl::StrCat(estimated ? "~" : "", BytesOf(memory.used_bytes, memory.total_bytes));
  }

  std::vector<std::string> CoreDetails(const Device& device) {
    std::vector<std::string> details;
    double flops = 0;
    for (const Engine& engine : device.engines) {
      details.push_back(absl::StrCat("core ", engine.id.core.value_or(0), ": ",
                                     Busy(device, engine.busy_ratio, engine.basis)));
      if (engine.flops) flops += engine.flops->rate.value_or(0);
    }
    if (flops > 0)
      details.push_back(absl::StrFormat("%.*f TFLOPS", flops < 1e13 ? 2 : 0, flops / 1e12));
    return details;
  }

  std::vector<std::string> EngineDetails(const Device& device) {
    if (!device.engines.empty() && device.engines.front().id.core) return CoreDetails(device);
    std::vector<ClassLoad> loads = LoadByClass(device.engines);
    if (loads.size() == 1 && device.name.starts_with(loads.front().name)) return {};
    std::stable_sort(loads.begin(), loads.end(), [](const ClassLoad& a, const ClassLoad& b) {
      return EngineRank(a.name) < EngineRank(b.name);
    });
    std::vector<std::string> details;
    for (const ClassLoad& load : loads) {
      const auto engine = std::find_if(device.engines.begin(), device.engines.end(),
                                       [&](const Engine& e) { return e.id.name == load.name; });
      details.push_back(absl::StrCat(load.name, " ", Busy(device, load.ratio, engine->basis)));
    }
    return details;
  }

  const Charset charset_;
  bool used_at_least_ = false;
  bool used_estimate_ = false;
};

enum ProcessColumn { kPid, kUser, kName, kDevice, kLoad, kMemory, kCpu };
constexpr Widths kProcessWidths = {8, -8, -21, -8, -15, 8, 6};

double MaxLoad(const Process& process) {
  double top = 0;
  for (const DeviceUse& use : process.devices) {
    for (const ClassLoad& load : LoadByClass(use.engines)) top = std::max(top, load.ratio);
  }
  return top;
}

// Returns a cell for each engine class in use, the busiest first.
std::vector<std::string> LoadCells(const Process& process, const DeviceUse& use, bool estimated,
                                   Charset charset) {
  std::vector<ClassLoad> loads = use.attached ? LoadByClass(use.engines) : std::vector<ClassLoad>();
  const bool in_doubt = process.busy_unknown.contains(use.device);
  std::stable_sort(loads.begin(), loads.end(),
                   [](const ClassLoad& a, const ClassLoad& b) { return a.ratio > b.ratio; });
  std::vector<std::string> cells;
  for (const ClassLoad& load : loads) {
    if (load.ratio < (cells.empty() ? kLeastLoad : 0.01)) break;
    const std::string_view mark = in_doubt ? AtLeast(charset) : estimated ? "~" : "";
    const std::string percent = absl::StrCat(mark, Percent(load.ratio));
    cells.push_back(absl::StrCat(Shorten(load.name, -kProcessWidths[kLoad] - Columns(percent) - 1),
                                 " ", percent));
  }
  if (cells.empty()) cells.emplace_back(WordForNoLoad(process, use));
  return cells;
}

// Shows memory outside the main location, where a model that does not fit spills over.
void AddOtherMemory(const DeviceUse& use, const Device& device, std::vector<std::string>& details) {
  for (const auto& [location, bytes] : BytesByLocation(use.memory)) {
    if (location != MainMemory(device).location &&
        bytes > MainBytes(use, device).value_or(0) / 10) {
      details.push_back(
          absl::StrCat("+", Bytes(bytes), " of ", LocationLabel(location), " memory"));
    }
  }
}

std::string RenderProcess(const Process& process, const Snapshot& snapshot, Charset charset) {
  const std::string name = NameOf(process);
  std::vector<std::string> details = ProcessDetails(process, snapshot);
  if (Columns(name) > static_cast<size_t>(-kProcessWidths[kName]))
    details.insert(details.begin(), name);

  Cells cells = {process.pid ? absl::StrCat(*process.pid) : "-",
                 process.user.empty() ? "-" : process.user,
                 name,
                 process.busy_unknown.empty() ? "none" : "unknown",
                 "-",
                 "-",
                 Percent(process.cpu_ratio)};
  std::string text = process.devices.empty() ? Row(kProcessWidths, cells) : "";
  for (const DeviceUse& use : process.devices) {
    const Device* const device = FindDevice(snapshot, use.device);
    cells[kDevice] = use.device;
    cells[kMemory] = Bytes(device != nullptr ? MainBytes(use, *device) : std::nullopt);
    for (std::string& load : LoadCells(process, use, IsLoadEstimated(use, snapshot), charset)) {
      cells[kLoad] = std::move(load);
      text += Row(kProcessWidths, std::exchange(cells, {}));
    }
    if (device != nullptr) AddOtherMemory(use, *device, details);
  }
  return text + Details(details);
}

bool HasEstimatedLoad(const Snapshot& snapshot) {
  for (const Process& process : snapshot.processes) {
    for (const DeviceUse& use : process.devices) {
      if (!use.engines.empty() && IsLoadEstimated(use, snapshot)) return true;
    }
  }
  return false;
}

// Lists the busiest process first.
std::string RenderProcesses(const Snapshot& snapshot, Charset charset) {
  std::vector<std::pair<double, const Process*>> by_load;
  by_load.reserve(snapshot.processes.size());
  for (const Process& process : snapshot.processes)
    by_load.emplace_back(-MaxLoad(process), &process);
  std::sort(by_load.begin(), by_load.end());
  std::string text =
      Row(kProcessWidths, {"PID", "USER", "PROCESS", "DEVICE", "LOAD", "MEMORY", "CPU"});
  for (const auto& [load, process] : by_load) text += RenderProcess(*process, snapshot, charset);
  return text;
}

}  // namespace

std::string RenderTable(const Snapshot& snapshot, Charset charset) {
  DeviceRenderer devices(charset);
  std::string text =
      snapshot.devices.empty() ? WhyNoDevices(snapshot) + "\n" : devices.Render(snapshot.devices);
  if (!snapshot.processes.empty()) text += "\n" + RenderProcesses(snapshot, charset);
  if (snapshot.host) text += "\n" + Wrap("", HostDetails(*snapshot.host, charset), "   ");
  std::vector<std::string> legend = devices.Legend();
  if (HasEstimatedLoad(snapshot))
    legend.emplace_back("~ estimate: the driver's samples of a shared GPU");
  if (!legend.empty()) text += Wrap("", legend, "   ");
  for (const std::string& note : ProbeNotes(snapshot)) text += note + "\n";
  const std::vector<std::string> missing = ExplainMissingFigures(snapshot);
  if (!missing.empty()) text += "\nMissing figures:\n";
  for (const std::string& sentence : missing)
    text += Wrap("- ", absl::StrSplit(sentence, ' '), " ");
  return ForTerminal(text, charset);
}

}  // namespace accelstat
