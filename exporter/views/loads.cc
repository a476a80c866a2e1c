#include "exporter/views/loads.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

Load EngineLoad(const EngineId& id, std::optional<double> ratio, double seconds) {
  return {.label = EngineLabel(id), .ratio = ratio, .core = id.core, .seconds = seconds};
}

void PutModelEnginesFirst(std::vector<Load>& loads) {
  absl::c_stable_sort(loads, [](const Load& a, const Load& b) {
    return std::pair(EngineRank(a.label), a.core) < std::pair(EngineRank(b.label), b.core);
  });
}

}  // namespace

std::vector<Load> LoadsOf(const Device& device) {
  std::vector<Load> loads;
  bool summed = false;
  for (const Engine& engine : device.engines) {
    Load& load = loads.emplace_back(EngineLoad(engine.id, engine.busy_ratio, engine.busy_seconds));
    summed = summed || engine.basis == Basis::kClients;
    load.at_least = engine.basis == Basis::kClients && device.clients_incomplete;
    if (engine.flops) load.flops = engine.flops->rate;
  }
  PutModelEnginesFirst(loads);
  if (loads.empty() && device.utilization_ratio) {
    loads.push_back({"busy", device.utilization_ratio, false, device.clients_incomplete});
    summed = true;
  }
  if (!device.awake.empty() && (loads.empty() || summed)) {
    loads.push_back({.label = "awake", .ratio = AwakeRatio(device), .awake = true});
  }
  return loads;
}

std::vector<Load> LoadsOf(const Device& device, const DeviceUse& use) {
  std::vector<Load> loads;
  for (const EngineUse& engine : use.engines) {
    Load& load = loads.emplace_back(
        EngineLoad(engine.id, use.attached ? engine.busy_ratio : 0.0, engine.busy_seconds));
    // FLOPS are counted per core, so they belong to this process only if all of the load does.
    for (const Engine& total : device.engines) {
      if (total.id == engine.id && total.flops &&
          load.ratio >= total.busy_ratio.value_or(2) - 1e-3) {
        load.flops = total.flops->rate;
      }
    }
  }
  PutModelEnginesFirst(loads);
  return loads;
}

std::string ApplicationKey(const Process& process) {
  return absl::StrCat(process.pid.value_or(0), ":", process.application, ":",
                      process.labels.process);
}

std::optional<CpuShare> CpuShareOf(const Host& host) {
  if (!host.cpu_busy_ratio) return std::nullopt;
  const double system = host.cpu_system_ratio.value_or(0);
  return CpuShare{*host.cpu_busy_ratio - system, system};
}

std::optional<CpuShare> CpuShareOf(const Process& process, const Snapshot& snapshot) {
  if (!process.cpu_ratio || !snapshot.host || !(snapshot.host->cpus > 0)) return process.cpu_share;
  const double cpus = *snapshot.host->cpus;
  const double system = process.cpu_system_ratio.value_or(0);
  return CpuShare{(*process.cpu_ratio - system) / cpus, system / cpus};
}

}  // namespace accelstat
