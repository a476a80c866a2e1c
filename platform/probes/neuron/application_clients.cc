#include "platform/probes/neuron/application_clients.h"

#include <algorithm>
#include <map>
#include <utility>

namespace accelstat::neuron {
namespace {

class ClientBuilder {
 public:
  ClientBuilder(const ApplicationTotals& app, const Topology& topology, Instant now)
      : app_(app), topology_(topology), now_(now) {}

  std::vector<ClientReading> Build(std::set<int>& devices) && {
    const Application* const latest = app_.latest;
    const bool lists_memory = latest != nullptr && latest->memory;
    if (lists_memory) {
      AddMemory(*latest->memory);
      devices.clear();
      for (const auto& [number, client] : on_device_) devices.insert(number);
    }
    AddBusyTime(devices);
    if (devices.empty() && topology_.devices == 1) devices.insert(0);
    for (const int number : devices) on_device_[number];
    if (lists_memory && !devices.empty()) AddTotals(*latest->memory, on_device_[*devices.begin()]);
    if (lists_memory && devices.empty()) AddMemoryWithoutDevice(*latest->memory);
    AddExecutions();

    std::vector<ClientReading> clients;
    for (auto& [number, client] : on_device_) {
      client.bus_id = DeviceKey(number);
      client.closed = latest == nullptr || !devices.contains(number);
      // An application with counters has a busy time, even if that is 0 on every core.
      if (latest != nullptr && latest->counters && !client.closed && !client.engines)
        client.engines.emplace();
      if (lists_memory && !client.closed && !client.models) client.models.emplace();
      clients.push_back(std::move(client));
    }
    no_device_.closed = latest == nullptr;
    clients.push_back(std::move(no_device_));
    return clients;
  }

 private:
  void AddBusyTime(std::set<int>& devices) {
    for (const auto& [core, sum] : app_.busy_seconds) {
      const std::optional<int> device = topology_.DeviceOf(core);
      if (!device) continue;
      if (sum.rate > 0.0) devices.insert(*device);
      // The sums are final if the application has exited, and unknown if its counters failed.
      ClientReading& client = on_device_[*device];
      if (app_.latest != nullptr && !app_.latest->counters) continue;
      if (!client.engines) client.engines.emplace();
      client.engines->push_back({{kEngineClass, core}, ToCount(sum, now_)});
    }
  }

  void AddExecutions() {
    for (const auto& [result, sum] : app_.results)
      no_device_.executions[result] = ToCount(sum, now_);
    for (const auto& [type, sum] : app_.errors)
      no_device_.execution_errors[type] = ToCount(sum, now_);
    if (app_.latest == nullptr || !app_.latest->executions) return;
    for (const auto& [scope, percentiles] : app_.latest->executions->latency_seconds) {
      for (const auto& [percentile, seconds] : percentiles)
        no_device_.latencies.push_back({scope, percentile, seconds});
    }
  }

  void AddMemory(const MemoryUse& memory) {
    for (const auto& [category, bytes] : memory.host_categories) {
      no_device_.memory_categories.push_back(
          {Location::kSystem, category, static_cast<uint64_t>(bytes)});
    }
    for (const auto& [core, categories] : memory.core_categories) {
      const std::optional<int> device = topology_.DeviceOf(core);
      for (const auto& [category, bytes] : categories) {
        (device ? on_device_[*device] : no_device_)
            .memory_categories.push_back(
                {Location::kDevice, category, static_cast<uint64_t>(bytes), core});
      }
    }
    for (const LoadedModel& model : memory.models) {
      for (const LoadedModel::Subgraph& subgraph : model.subgraphs) AddSubgraph(model, subgraph);
    }
  }

  void AddSubgraph(const LoadedModel& model, const LoadedModel::Subgraph& subgraph) {
    const bool has_device = subgraph.device && *subgraph.device < topology_.devices;
    std::optional<std::vector<Model>>& models =
        (has_device ? on_device_[*subgraph.device] : no_device_).models;
    Model part{model.id, model.name, std::nullopt, subgraph.device_bytes, subgraph.host_bytes};
    if (has_device && subgraph.local_core && *subgraph.local_core < topology_.cores_per_device) {
      part.core = *subgraph.device * topology_.cores_per_device + *subgraph.local_core;
    }
    if (!models) models.emplace();
    const auto same = std::find_if(models->rbegin(), models->rend(), [&](const Model& other) {
      return other.id != part.id || other.name != part.name || other.core == part.core;
    });
    if (same == models->rend() || same->id != part.id || same->name != part.name) {
      models->push_back(std::move(part));
      return;
    }
    if (part.device_bytes) same->device_bytes = same->device_bytes.value_or(0) + *part.device_bytes;
    if (part.system_bytes) same->system_bytes = same->system_bytes.value_or(0) + *part.system_bytes;
  }

  // Splits the application's memory totals among its devices. Each device gets the sum of its
  // cores' categories, or with old tools the sum of its models. `first` gets the remainder and the
  // host memory, so that the parts add up to the totals.
  void AddTotals(const MemoryUse& memory, ClientReading& first) {
    if (memory.host_bytes) first.memory.push_back({"host", Location::kSystem, *memory.host_bytes});
    if (!memory.device_bytes) return;
    uint64_t left = *memory.device_bytes;
    for (auto& [number, client] : on_device_) {
      if (&client == &first || (client.memory_categories.empty() && !client.models)) continue;
      uint64_t bytes = 0;
      for (const MemoryCategory& part : client.memory_categories) bytes += part.bytes;
      if (client.memory_categories.empty() && client.models) {
        for (const Model& model : *client.models) bytes += model.device_bytes.value_or(0);
      }
      bytes = std::min(bytes, left);
      left -= bytes;
      client.memory.push_back({"device", Location::kDevice, bytes});
    }
    first.memory.push_back({"device", Location::kDevice, left});
  }

  // Reports memory that has no known device and no categories, which would otherwise be hidden.
  void AddMemoryWithoutDevice(const MemoryUse& memory) {
    if (!no_device_.memory_categories.empty()) return;
    if (memory.host_bytes)
      no_device_.memory_categories.push_back({Location::kSystem, "other", *memory.host_bytes});
    if (memory.device_bytes)
      no_device_.memory_categories.push_back({Location::kDevice, "other", *memory.device_bytes});
  }

  const ApplicationTotals& app_;
  const Topology& topology_;
  const Instant now_;
  std::map<int, ClientReading> on_device_;
  ClientReading no_device_;
};

}  // namespace

std::vector<ClientReading> BuildClients(const ApplicationTotals& app, const Topology& topology,
                                        Instant now, std::set<int>& devices) {
  return ClientBuilder(app, topology, now).Build(devices);
}

}  // namespace accelstat::neuron
