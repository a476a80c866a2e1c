#include "metrics/merge.h"

#include <algorithm>

namespace accelstat {
namespace {

template <typename Value>
void FillOne(Value& value, const Value& fallback) {
  if (value.empty()) value = fallback;
}

template <typename Value>
void FillOne(std::optional<Value>& value, const std::optional<Value>& fallback) {
  if (!value) value = fallback;
}

template <typename Struct, typename... Values>
void Fill(Struct& best, const Struct& other, Values Struct::*... fields) {
  (FillOne(best.*fields, other.*fields), ...);
}

}  // namespace

Memory& MemoryAt(std::vector<Memory>& memory, Location location) {
  const auto found = std::find_if(memory.begin(), memory.end(),
                                  [&](const Memory& item) { return item.location == location; });
  return found != memory.end() ? *found : memory.emplace_back(Memory{.location = location});
}

void Merge(DeviceReading& best, const DeviceReading& other) {
  using D = DeviceReading;
  Fill(best, other, &D::hardware_id, &D::vendor, &D::model, &D::driver, &D::awake, &D::energy,
       &D::power_limit_watts, &D::power_critical_watts, &D::power_ratio, &D::clocks,
       &D::temperatures_celsius, &D::fans_rpm, &D::throttled, &D::unhealthy, &D::hardware_errors,
       &D::cores, &D::energy_age_seconds, &D::transferred_bytes, &D::queue_depths, &D::executions,
       &D::latencies, &D::firmware_running, &D::interrupts, &D::uncounted_work);
  best.users_hidden = best.users_hidden || other.users_hidden;
  best.idle_without_clients = best.idle_without_clients || other.idle_without_clients;
  best.clients_incomplete = best.clients_incomplete || other.clients_incomplete;
  for (const EngineReading& engine : other.engines) {
    const auto known = FindEngine(best.engines, engine.id);
    if (known == best.engines.end()) {
      best.engines.push_back(engine);
    } else if (known->busy.empty()) {
      *known = engine;
    }
  }
  for (const Memory& memory : other.memory) {
    Memory& known = MemoryAt(best.memory, memory.location);
    if (!known.total_bytes) known.total_bytes = memory.total_bytes;
    if (!known.used_bytes) {
      known.used_bytes = memory.used_bytes;
      known.basis = memory.basis;
    }
  }
}

// Only what a chip's probe can know is looked for.
void Merge(HostReading& best, const HostReading& other) {
  Fill(best.gauges, other.gauges, &Host::model, &Host::cpus, &Host::cpu_frequency_hertz,
       &Host::dram_transfers_per_second, &Host::thermal_pressure);
  Fill(best, other, &HostReading::cpu_energy, &HostReading::dram_energy);
}

}  // namespace accelstat
