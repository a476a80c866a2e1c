#include "exporter/views/table/process_rows.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "exporter/views/details.h"
#include "exporter/views/layout.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

enum Column { kPid, kUser, kName, kDevice, kLoad, kMemory, kCpu, kColumnCount };
using Cells = std::array<std::string, kColumnCount>;
constexpr std::array<int, kColumnCount> kProcessWidths = {8, -8, -21, -8, -15, 8, 6};

double TopLoad(const Process& process) {
  double top = 0;
  for (const DeviceUse& use : process.devices) {
    for (const ClassLoad& load : LoadByClass(use.engines)) top = std::max(top, load.ratio);
  }
  return top;
}

// One for each engine class in use, the busiest first.
std::vector<std::string> LoadCells(const DeviceUse& use) {
  if (!use.attached) return {"closed"};
  std::vector<ClassLoad> loads = LoadByClass(use.engines);
  if (loads.empty()) return {"-"};
  std::stable_sort(loads.begin(), loads.end(),
                   [](const ClassLoad& a, const ClassLoad& b) { return a.ratio > b.ratio; });
  std::vector<std::string> cells;
  for (const ClassLoad& load : loads) {
    if (load.ratio < (cells.empty() ? 0.0001 : 0.01)) break;
    const std::string percent = Percent(load.ratio);
    cells.push_back(absl::StrCat(Shorten(load.name, -kProcessWidths[kLoad] - percent.size() - 1),
                                 " ", percent));
  }
  if (cells.empty()) cells.emplace_back("idle");
  return cells;
}

// A model that does not fit spills into system memory.
void AddOtherMemory(const DeviceUse& use, const Device& device, std::vector<std::string>& details) {
  for (const auto& [location, bytes] : BytesByLocation(use.memory)) {
    if (location != MainMemory(device).location &&
        bytes > MainBytes(use, device).value_or(0) / 10) {
      details.push_back(absl::StrCat("+", Bytes(bytes), " of ", LocationWord(location), " memory"));
    }
  }
}

std::string RenderProcess(const Process& process, const Snapshot& snapshot) {
  const std::string name = NameOf(process);
  std::vector<std::string> details = ProcessDetails(process, snapshot);
  if (Columns(name) > static_cast<size_t>(-kProcessWidths[kName]))
    details.insert(details.begin(), name);

  Cells cells = {process.pid ? absl::StrCat(*process.pid) : "-",
                 process.user.empty() ? "-" : process.user,
                 name,
                 "none",
                 "-",
                 "-",
                 Percent(process.cpu_ratio)};
  std::string text = process.devices.empty() ? Row(kProcessWidths, cells) : "";
  for (const DeviceUse& use : process.devices) {
    const Device* const device = FindDevice(snapshot, use.device);
    cells[kDevice] = use.device;
    cells[kMemory] = Bytes(device != nullptr ? MainBytes(use, *device) : std::nullopt);
    for (std::string& load : LoadCells(use)) {
      cells[kLoad] = std::move(load);
      text += Row(kProcessWidths, std::exchange(cells, {}));
    }
    if (device != nullptr) AddOtherMemory(use, *device, details);
  }
  return text + Details(details);
}

}  // namespace

std::string RenderProcesses(const Snapshot& snapshot) {
  if (snapshot.processes.empty()) return "";
  std::vector<std::pair<double, const Process*>> by_load;
  by_load.reserve(snapshot.processes.size());
  for (const Process& process : snapshot.processes)
    by_load.emplace_back(-TopLoad(process), &process);
  std::sort(by_load.begin(), by_load.end());
  std::string text =
      Row(kProcessWidths, Cells{"PID", "USER", "PROCESS", "DEVICE", "LOAD", "MEMORY", "CPU"});
  for (const auto& [load, process] : by_load) text += RenderProcess(*process, snapshot);
  return text;
}

}  // namespace accelstat
