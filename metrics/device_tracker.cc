#include "metrics/device_tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "metrics/merge.h"
#include "util/text.h"

namespace accelstat {
namespace {

// Every other family, such as ane or neuron, is a vendor's name for an NPU.
std::string KindOf(const std::string& family) {
  return family == "gpu" || family == kVideoKind ? family : "npu";
}

Device Describe(const DeviceReading& reading) {
  Device device{.kind = KindOf(reading.family),
                .vendor = CleanText(reading.vendor),
                .model = CleanText(reading.model),
                .driver = CleanText(reading.driver),
                .bus_id = reading.number ? "" : CleanText(reading.bus_id),
                .clients_incomplete = reading.clients_incomplete,
                .latencies = reading.latencies,
                .accounting = reading.accounting};
  CopyGauges(reading, device);
  std::set<std::string> clock_names;
  for (Clock clock : reading.clocks) {
    clock.name = CleanText(clock.name);
    if (clock_names.insert(clock.name).second) device.clocks.push_back(std::move(clock));
  }
  return device;
}

// The sum of what one device's clients report about its engines.
struct ClientSum {
  std::vector<EngineWork> engines;
  bool any_gave_time = false;
  bool all_gave_time = true;
  bool any_has_ratio = false;
  bool all_have_ratio = true;
  bool any_uncounted = false;
  bool any_load_unknown = false;
};

ClientSum SumClients(const std::vector<ClientWork*>& clients) {
  ClientSum sum;
  for (const ClientWork* client : clients) {
    sum.any_uncounted = sum.any_uncounted || client->uncounted;
    sum.any_load_unknown = sum.any_load_unknown || client->load_unknown;
    if (!client->engines) {
      sum.all_gave_time = false;
      continue;
    }
    sum.any_gave_time = true;
    for (const EngineWork& work : *client->engines) {
      AddWork(sum.engines, work);
      sum.any_has_ratio = sum.any_has_ratio || work.ratio;
      sum.all_have_ratio = sum.all_have_ratio && work.ratio;
    }
  }
  return sum;
}

double ModelSeconds(const ClientWork& client) {
  double seconds = 0;
  if (!client.engines) return seconds;
  for (const EngineWork& work : *client.engines) {
    if (work.id.RunsModels()) seconds += work.gained_seconds;
  }
  return seconds;
}

std::optional<double> AtMostOne(std::optional<double> ratio) {
  if (!ratio) return std::nullopt;
  return std::min(*ratio, 1.0);
}

}  // namespace

DeviceTracker::State& DeviceTracker::StateOf(const DeviceReading& reading) {
  State& state = states_[reading.bus_id];
  const bool replaced = !state.hardware_id.empty() && !reading.hardware_id.empty() &&
                        state.hardware_id != reading.hardware_id;
  if (replaced) {
    auto earlier = displaced_.extract({reading.bus_id, reading.hardware_id});
    const std::pair key(reading.bus_id, state.hardware_id);
    displaced_[key] = std::exchange(state, earlier ? std::move(earlier.mapped()) : State());
  }
  if (state.name.empty()) {
    const int number = reading.number ? *reading.number : next_number_[reading.family]++;
    state = State{.name = absl::StrCat(reading.family, number)};
  }
  if (state.hardware_id.empty()) state.hardware_id = reading.hardware_id;
  return state;
}

void DeviceTracker::AddEngines(const DeviceReading& reading,
                               const std::vector<ClientWork*>& clients, const Timing& timing,
                               State& state, Device& device) {
  const ClientSum sum = SumClients(clients);
  const bool clients_give_time =
      sum.any_gave_time || (clients.empty() && reading.idle_without_clients);
  if (sum.any_gave_time && (!sum.all_gave_time || (sum.any_has_ratio && !sum.all_have_ratio))) {
    device.clients_incomplete = true;
  }
  device.clients_incomplete = device.clients_incomplete || sum.any_uncounted;
  const auto remember = [&](const EngineId& id) {
    if (FindEngine(state.engines, id) == state.engines.end()) state.engines.push_back({.id = id});
  };
  for (const EngineReading& engine : reading.engines) remember(engine.id);
  for (const EngineWork& work : sum.engines) remember(work.id);

  bool lacks_a_core = false;
  for (EngineState& engine : state.engines) {
    const auto own = FindEngine(reading.engines, engine.id);
    // Cores can be renumbered, and the old numbers must not then show as idle cores.
    if (own == reading.engines.end() && engine.id.core) continue;
    if (own != reading.engines.end() && !own->busy.empty()) {
      engine.busy_seconds += engine.own.Advance(own->busy, timing);
      device.engines.push_back(
          {engine.id, own->basis, engine.busy_seconds, AtMostOne(engine.own.rate())});
      if (!own->flops.empty()) {
        engine.flops.Advance(own->flops, timing);
        device.engines.back().flops = {engine.flops.total(), engine.flops.rate()};
      }
    } else if (!clients_give_time || engine.id.name == reading.accounting.total_engine) {
      lacks_a_core = lacks_a_core || engine.id.core;
    } else {
      // The clients cover this span, so the device's count must not add it again when it returns.
      engine.own = CounterSum();
      const auto work = FindEngine(sum.engines, engine.id);
      const bool used = work != sum.engines.end();
      if (used && !work->known) {
        device.clients_incomplete = true;
        continue;
      }
      if (used) engine.busy_seconds += work->gained_seconds;
      std::optional<double> ratio = used ? AtMostOne(work->ratio) : 0.0;
      if (sum.any_load_unknown && engine.id.RunsModels() && ratio == 0) ratio.reset();
      device.engines.push_back({engine.id, Basis::kClients, engine.busy_seconds, ratio});
    }
  }

  const bool all_known = std::all_of(device.engines.begin(), device.engines.end(),
                                     [](const Engine& engine) { return engine.busy_ratio; });
  const std::optional<ClassLoad> busiest = Busiest(LoadByClass(device.engines));
  if (sum.any_load_unknown && !HasOwnBusyTime(device)) {
    device.clients_incomplete = true;
  } else if (busiest && all_known && !lacks_a_core) {
    device.utilization_ratio = busiest->ratio;
    for (const Engine& engine : device.engines) {
      if (engine.id.name == busiest->name) device.utilization_basis = engine.basis;
    }
  } else if (state.engines.empty() && clients_give_time) {
    device.utilization_ratio = 0;
  }
}

void DeviceTracker::AddAwakeAndEnergy(const DeviceReading& reading, const Timing& timing,
                                      State& state, Device& device) {
  for (const auto& [part, count] : CleanKeys(reading.awake)) {
    CounterSum& awake = state.awake[part];
    awake.Advance({count}, timing);
    device.awake.push_back({part, awake.total(), count.asleep ? 0.0 : AtMostOne(awake.rate())});
  }
  if (reading.energy.empty()) return;
  state.energy.Advance(reading.energy, timing);
  device.energy_joules = state.energy.total();
  // A suspended card still draws power, but the amount cannot be read.
  if (!reading.energy.front().asleep) device.power_watts = state.energy.rate();
}

void DeviceTracker::AddEvents(const DeviceReading& reading, const Timing& timing, State& state,
                              Device& device) {
  for (const auto& [type, count] : CleanKeys(reading.hardware_errors)) {
    device.hardware_errors[type] = state.hardware_errors[type].Advance({count}, timing);
  }
  const auto advance = [&](CounterSum& sum, const std::vector<Count>& counts) {
    sum.Advance(counts, timing);
    return CounterValue{sum.total(), sum.rate()};
  };
  for (const auto& [direction, counts] : reading.transferred_bytes) {
    device.transferred_bytes[direction] = advance(state.transferred_bytes[direction], counts);
  }
  for (const auto& [result, count] : reading.executions) {
    device.executions[result] = advance(state.executions[result], {count});
  }
  if (reading.interrupts) device.interrupts = advance(state.interrupts, {*reading.interrupts});
}

void DeviceTracker::AddMemory(const DeviceReading& reading, const std::vector<ClientWork*>& clients,
                              State& state, Device& device) {
  std::map<Location, uint64_t> held;
  for (const ClientWork* client : clients) {
    for (const auto& [location, bytes] : BytesByLocation(client->memory)) {
      held[location] += bytes;
      state.client_locations.insert(location);
    }
  }
  device.memory = reading.memory;
  if (!held.empty() || (clients.empty() && reading.idle_without_clients)) {
    for (const Location location : state.client_locations) {
      Memory& memory = MemoryAt(device.memory, location);
      if (memory.used_bytes) continue;
      memory.used_bytes = held[location];
      memory.basis = Basis::kClients;
    }
  }
  std::sort(device.memory.begin(), device.memory.end(),
            [](const Memory& left, const Memory& right) { return left.location < right.location; });
}

std::vector<Device> DeviceTracker::Update(const std::vector<const DeviceReading*>& readings,
                                          std::vector<ClientWork>& clients, const Timing& timing) {
  std::map<std::string, DeviceReading> merged;  // In bus order, by which new devices are numbered.
  for (const DeviceReading* reading : readings) {
    const auto [entry, is_first] = merged.try_emplace(reading->bus_id, *reading);
    if (!is_first) Merge(entry->second, *reading);
  }
  std::map<std::string, std::vector<ClientWork*>> clients_by_device;
  std::map<std::string, double> attributed_seconds;
  for (ClientWork& client : clients) {
    if (!client.closed) clients_by_device[client.bus_id].push_back(&client);
    attributed_seconds[client.bus_id] += ModelSeconds(client);
  }
  for (const auto& [bus_id, reading] : merged) {
    if (!reading.numbered_last) StateOf(reading);
  }

  std::vector<Device> devices;
  for (const auto& [bus_id, reading] : merged) {
    if (reading.only_reserves_name) continue;
    State& state = StateOf(reading);
    Device device = Describe(reading);
    device.name = state.name;
    device.attributed_seconds = state.attributed_seconds += attributed_seconds[bus_id];
    AddAwakeAndEnergy(reading, timing, state, device);
    if (reading.accounting.omits_running_work) {
      state.late_counts.Correct(clients_by_device[bus_id], ModelAwakeRatio(device));
    }
    AddEngines(reading, clients_by_device[bus_id], timing, state, device);
    AddMemory(reading, clients_by_device[bus_id], state, device);
    AddEvents(reading, timing, state, device);
    devices.push_back(std::move(device));
  }
  const auto order = [](const Device& device) {
    const std::string_view name = device.name;
    return std::tuple(std::string_view(device.kind),
                      name.substr(0, name.find_first_of("0123456789")), name.size(), name);
  };
  std::sort(devices.begin(), devices.end(),
            [&](const Device& left, const Device& right) { return order(left) < order(right); });
  return devices;
}

std::string DeviceTracker::NameOf(const std::string& bus_id) const {
  const auto state = states_.find(bus_id);
  return state == states_.end() ? "" : state->second.name;
}

}  // namespace accelstat
