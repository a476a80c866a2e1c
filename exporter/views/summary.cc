#include "exporter/views/summary.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

// Returns a process's load on each engine class as a share of all the device's cores of that class.
std::vector<ClassLoad> SharesOfDevice(const DeviceUse& use, const Device& device) {
  std::vector<ClassLoad> loads = LoadByClass(use.engines);
  for (ClassLoad& load : loads) {
    const auto in_class = [&](const auto& engine) { return engine.id.name == load.name; };
    const auto used = absl::c_count_if(use.engines, in_class);
    const auto all = std::max(used, absl::c_count_if(device.engines, in_class));
    load.ratio *= static_cast<double>(used) / static_cast<double>(all);
  }
  return loads;
}

}  // namespace

double ClaimedLoad(const DeviceUse& use, const Device& device) {
  const std::optional<ClassLoad> busiest = Busiest(LoadByClass(device.engines));
  const bool of_video =
      busiest && device.utilization_ratio && !EngineId{busiest->name}.RunsModels();
  double explained = 0;
  for (const ClassLoad& share : SharesOfDevice(use, device)) {
    const bool counts = of_video ? share.name == busiest->name
                                 : EngineId{share.name}.RunsModels() || !RunsModels(device);
    if (counts) explained = std::max(explained, share.ratio);
  }
  return explained;
}

Memory MainMemory(const Device& device) {
  // A model on an APU is in the reserved memory or in the shared one, whichever had room for it.
  if (device.unified_memory == true && !device.memory.empty()) {
    return *std::max_element(
        device.memory.begin(), device.memory.end(),
        [](const Memory& a, const Memory& b) { return a.used_bytes < b.used_bytes; });
  }
  // Some drivers list a device region even on a chip that has none.
  for (const Memory& memory : device.memory) {
    if (memory.total_bytes > 0U || memory.used_bytes > 0U) return memory;
  }
  return device.memory.empty() ? Memory() : device.memory.front();
}

std::optional<uint64_t> MainBytes(const DeviceUse& use, const Device& device) {
  const std::map<Location, uint64_t> bytes = BytesByLocation(use.memory);
  const auto main = bytes.find(MainMemory(device).location);
  if (main == bytes.end()) return std::nullopt;
  return main->second;
}

std::optional<uint64_t> WatchedBytes(const Device& device, const Snapshot& snapshot) {
  std::optional<uint64_t> sum;
  for (const Process& process : snapshot.processes) {
    const DeviceUse* const use = process.watched ? FindUse(process, device.name) : nullptr;
    if (use == nullptr) continue;
    if (const std::optional<uint64_t> bytes = MainBytes(*use, device))
      sum = sum.value_or(0) + *bytes;
  }
  return sum;
}

int EngineRank(std::string_view name) {
  if (name == "compute") return 0;
  return name == "render" ? 1 : 2;
}

std::string EngineLabel(const EngineId& id) {
  return id.core ? absl::StrCat("core ", *id.core) : id.name;
}

std::optional<double> AwakeRatio(const Device& device) {
  std::optional<double> highest;
  for (const Awake& awake : device.awake) highest = std::max(highest, awake.ratio);
  return highest;
}

std::optional<double> MainHertz(const Device& device) {
  return device.clocks.empty() ? std::nullopt : device.clocks.front().hertz;
}

std::optional<double> Highest(const Gauges& gauges) {
  std::optional<double> highest;
  for (const auto& [name, value] : gauges) highest = std::max(highest.value_or(value), value);
  return highest;
}

std::optional<uint64_t> UsedBytes(const Host& host) {
  if (!host.memory_available_bytes || host.memory_total_bytes < host.memory_available_bytes)
    return std::nullopt;
  return *host.memory_total_bytes - *host.memory_available_bytes;
}

std::optional<double> SumOfRates(const std::map<std::string, CounterValue>& counters) {
  std::optional<double> sum;
  for (const auto& [name, counter] : counters) {
    if (!counter.rate) return std::nullopt;
    sum = sum.value_or(0) + *counter.rate;
  }
  return sum;
}

std::pair<double, uint64_t> UserRank(const Process& process, const DeviceUse& use,
                                     const Snapshot& snapshot) {
  const Device* const device = FindDevice(snapshot, use.device);
  if (device == nullptr) return {Busiest(LoadByClass(use.engines)).value_or(ClassLoad()).ratio, 0};
  double load = Busiest(SharesOfDevice(use, *device)).value_or(ClassLoad()).ratio;
  if (process.busy_unknown.contains(use.device)) {
    double left = device->utilization_ratio.value_or(AwakeRatio(*device).value_or(0));
    for (const Process& other : snapshot.processes) {
      const DeviceUse* const others = FindUse(other, use.device);
      if (others != nullptr && others != &use) left -= ClaimedLoad(*others, *device);
    }
    load = std::max(load, left);
  }
  return {load, MainBytes(use, *device).value_or(0)};
}

std::string ShortNameOf(const Process& process) {
  for (const std::string* name : {&process.labels.tag, &process.labels.pod, &process.script,
                                  &process.labels.process, &process.application}) {
    if (!name->empty()) return *name;
  }
  return absl::StrCat(process.pid.value_or(0));
}

const Device* FindDevice(const Snapshot& snapshot, const std::string& name) {
  for (const Device& device : snapshot.devices) {
    if (device.name == name) return &device;
  }
  return nullptr;
}

}  // namespace accelstat
