#include "metrics/snapshot.h"

#include <algorithm>
#include <array>

namespace accelstat {
namespace {

template <typename EngineType>
std::vector<ClassLoad> AverageByClass(const std::vector<EngineType>& engines) {
  struct Sum {
    std::string name;
    double ratios = 0;
    int cores = 0;
    bool known = true;
  };
  std::vector<Sum> sums;
  for (const EngineType& engine : engines) {
    auto sum = std::find_if(sums.begin(), sums.end(),
                            [&](const Sum& other) { return other.name == engine.id.name; });
    if (sum == sums.end()) sum = sums.insert(sum, {.name = engine.id.name});
    sum->ratios += engine.busy_ratio.value_or(0);
    sum->known = sum->known && engine.busy_ratio;
    ++sum->cores;
  }
  std::vector<ClassLoad> loads;
  for (const Sum& sum : sums) {
    if (sum.known) loads.push_back({sum.name, sum.ratios / sum.cores});
  }
  return loads;
}

}  // namespace

bool EngineId::RunsModels() const {
  constexpr std::string_view kNonModelEngines[] = {
#include "metrics/non_model_engines.inc"
  };
  return std::count(std::begin(kNonModelEngines), std::end(kNonModelEngines), name) == 0;
}

std::string_view Name(Basis basis) {
  constexpr std::array kNames = {"measured", "sampled", "clients"};
  static_assert(kNames.size() == static_cast<size_t>(Basis::kLast) + 1);
  return kNames[static_cast<size_t>(basis)];
}

std::string_view Name(Location location) {
  constexpr std::array kNames = {"device", "system", ""};
  static_assert(kNames.size() == static_cast<size_t>(Location::kLast) + 1);
  return kNames[static_cast<size_t>(location)];
}

std::string_view Name(SourceState state) {
  constexpr std::array kNames = {"working", "absent", "denied", "failing"};
  static_assert(kNames.size() == static_cast<size_t>(SourceState::kLast) + 1);
  return kNames[static_cast<size_t>(state)];
}

const DeviceUse* FindUse(const Process& process, const std::string& device) {
  for (const DeviceUse& use : process.devices) {
    if (use.device == device) return &use;
  }
  return nullptr;
}

bool AddsToModelTime(const EngineId& engine, const Device& device) {
  const std::string& total = device.accounting.total_engine;
  return total.empty() ? engine.RunsModels() : engine.name == total;
}

bool HasOwnBusyTime(const Device& device) {
  bool any = false;
  for (const Engine& engine : device.engines) {
    if (!AddsToModelTime(engine.id, device)) continue;
    if (engine.basis == Basis::kClients) return false;
    any = true;
  }
  return any;
}

bool IsLoadIncomplete(const Device& device) {
  const bool has_load = !device.engines.empty() || device.utilization_ratio;
  return has_load && device.clients_incomplete && !HasOwnBusyTime(device);
}

bool RunsModels(const Awake& part, const Device& device) {
  const std::vector<std::string>& media = device.accounting.media_parts;
  return std::count(media.begin(), media.end(), part.part) == 0;
}

std::optional<double> ModelAwakeRatio(const Device& device) {
  std::optional<double> highest;
  for (const Awake& part : device.awake) {
    if (RunsModels(part, device)) highest = std::max(highest, part.ratio);
  }
  return highest;
}

std::map<Location, uint64_t> BytesByLocation(const std::vector<Region>& regions) {
  std::map<Location, uint64_t> bytes;
  for (const Region& region : regions) bytes[region.location] += region.bytes;
  return bytes;
}

std::vector<ClassLoad> LoadByClass(const std::vector<Engine>& engines) {
  return AverageByClass(engines);
}

std::vector<ClassLoad> LoadByClass(const std::vector<EngineUse>& engines) {
  return AverageByClass(engines);
}

std::optional<ClassLoad> Busiest(const std::vector<ClassLoad>& loads) {
  if (loads.empty()) return std::nullopt;
  return *std::max_element(
      loads.begin(), loads.end(),
      [](const ClassLoad& left, const ClassLoad& right) { return left.ratio < right.ratio; });
}

}  // namespace accelstat
