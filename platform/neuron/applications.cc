#include "platform/neuron/applications.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"

namespace accelstat::neuron {
namespace {

// Unless the user sets one, the tag is the pid that the application has in its own container.
bool IsUsersTag(const Application& app) {
  return app.tag != app.address && app.tag.find_first_not_of("0123456789") != std::string::npos;
}

std::string DaemonName(const Application& app, const std::vector<std::string>& daemons) {
  if (!app.address.empty() || !app.index) return app.address;
  return *app.index < std::ssize(daemons) ? daemons[*app.index]
                                          : absl::StrCat("neuron-rtd ", *app.index);
}

void FillPod(const Who& from, Who& who) {
  if (!who.pod.empty()) return;
  who.kubernetes_namespace = from.kubernetes_namespace;
  who.pod = from.pod;
  if (!from.container.empty()) who.container = from.container;
}

// The clients of one application, by device.
class Clients {
 public:
  Clients(const ApplicationTotals& app, const Topology& topology, Instant now)
      : app_(app), topology_(topology), now_(now) {}

  // `devices` are those that it was last known to be on, and is updated.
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
    AddExecutions();

    std::vector<ClientReading> clients;
    for (auto& [number, client] : on_device_) {
      client.bus_id = DeviceKey(number);
      client.closed = latest == nullptr || !devices.contains(number);
      if (lists_memory && !client.closed && !client.models) client.models.emplace();
      clients.push_back(std::move(client));
    }
    whole_.closed = latest == nullptr;
    clients.push_back(std::move(whole_));
    return clients;
  }

 private:
  void AddBusyTime(std::set<int>& devices) {
    for (const auto& [core, sum] : app_.busy_seconds) {
      const std::optional<int> device = topology_.DeviceOf(core);
      if (!device) continue;
      if (sum.rate > 0.0) devices.insert(*device);
      // Of an application that has left, the sums are final. Of one that failed, they are unknown.
      ClientReading& client = on_device_[*device];
      if (app_.latest != nullptr && !app_.latest->counters) continue;
      if (!client.engines) client.engines.emplace();
      client.engines->push_back({{kEngineClass, core}, ToCount(sum, now_)});
    }
  }

  void AddExecutions() {
    for (const auto& [result, sum] : app_.results) whole_.executions[result] = ToCount(sum, now_);
    for (const auto& [type, sum] : app_.errors) whole_.execution_errors[type] = ToCount(sum, now_);
    if (app_.latest == nullptr || !app_.latest->executions) return;
    for (const auto& [scope, percentiles] : app_.latest->executions->latency_seconds) {
      for (const auto& [percentile, seconds] : percentiles)
        whole_.latencies.push_back({scope, percentile, seconds});
    }
  }

  void AddMemory(const MemoryUse& memory) {
    for (const auto& [category, bytes] : memory.host_categories) {
      whole_.memory_categories.push_back(
          {Location::kSystem, category, static_cast<uint64_t>(bytes)});
    }
    for (const auto& [core, categories] : memory.core_categories) {
      const std::optional<int> device = topology_.DeviceOf(core);
      for (const auto& [category, bytes] : categories) {
        (device ? on_device_[*device] : whole_)
            .memory_categories.push_back(
                {Location::kDevice, category, static_cast<uint64_t>(bytes), core});
      }
    }
    for (const LoadedModel& model : memory.models) {
      for (const LoadedModel::Subgraph& subgraph : model.subgraphs) AddSubgraph(model, subgraph);
    }
  }

  void AddSubgraph(const LoadedModel& model, const LoadedModel::Subgraph& subgraph) {
    const bool placed = subgraph.device && *subgraph.device < topology_.devices;
    std::optional<std::vector<Model>>& models =
        (placed ? on_device_[*subgraph.device] : whole_).models;
    Model part{model.id, model.name, std::nullopt, subgraph.device_bytes, subgraph.host_bytes};
    if (placed && subgraph.local_core && *subgraph.local_core < topology_.cores_per_device) {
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

  // The monitor gives totals for the whole application. A device gets its cores' categories, or
  // with old tools its models. What is left, and the host's memory, go to the first, so that sums
  // hold.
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

  const ApplicationTotals& app_;
  const Topology& topology_;
  const Instant now_;
  std::map<int, ClientReading> on_device_;
  ClientReading whole_;
};

// For a process that /proc cannot place. The kubelet gives each core or device to one pod.
void FillPodFromMonitor(const ApplicationTotals& app, const MonitorLine& line,
                        const std::set<int>& devices, Who& who) {
  std::set<int> cores;
  for (const auto& [core, sum] : app.busy_seconds) cores.insert(core);
  if (cores.empty() && app.latest != nullptr && app.latest->memory) {
    // A neighbour's core can hold a little of its memory, so only the fullest counts.
    std::pair<double, int> fullest;
    for (const auto& [core, categories] : app.latest->memory->core_categories) {
      double bytes = 0;
      for (const auto& [category, more] : categories) bytes += more;
      fullest = std::max(fullest, {bytes, core});
    }
    if (fullest.first > 0) cores.insert(fullest.second);
  }
  for (const int core : cores) {
    if (line.pods_by_core.contains(core)) FillPod(line.pods_by_core.at(core), who);
  }
  for (const int device : devices) {
    if (line.pods_by_device.contains(device)) FillPod(line.pods_by_device.at(device), who);
  }
}

}  // namespace

void Applications::Identify(const ApplicationTotals& app, const MonitorView& view,
                            const WalkResult& walk, Memo& memo) {
  const Application& identity = app.identity;
  const auto process =
      std::find_if(walk.processes.begin(), walk.processes.end(), [&](const FollowedProcess& other) {
        // The pid of one that has left may be another's by now.
        return app.latest != nullptr ? !walk.container_pids && other.owner.pid == identity.pid
                                     : other.owner.key == memo.owner.key;
      });
  const Who before = memo.owner.who;
  if (process != walk.processes.end()) {
    memo.in_proc = true;
    memo.owner = process->owner;
  } else if (memo.in_proc) {
    memo.owner.cpu.reset();
    memo.owner.resident_bytes.reset();
    memo.owner.exited = app.latest == nullptr;
  } else {
    memo.owner = {.key = absl::StrCat("neuron application ", app.serial),
                  .exited = app.latest == nullptr};
    if (identity.pid > 0) memo.owner.pid = identity.pid;
  }
  OwnerReading& owner = memo.owner;
  FillPod(before, owner.who);
  const std::string daemon = DaemonName(identity, view.daemons);
  if (!daemon.empty()) owner.who.process = daemon;
  if (IsUsersTag(identity)) owner.who.tag = identity.tag;
  owner.application = identity.tag.empty() ? daemon : identity.tag;
  owner.cpu_share.reset();
  if (app.latest != nullptr && app.latest->cpu && view.totals.has_rates) {
    const Figures& percent = app.latest->cpu->percent;
    owner.cpu_share = {percent.at("user") / 100, percent.at("system") / 100};
  }
}

void Applications::Report(const MonitorView& view, const Topology& topology, const WalkResult& walk,
                          int cpus, Instant now, Readings& out) {
  std::vector<const ApplicationTotals*> apps;
  for (const auto& [key, app] : view.totals.applications) apps.push_back(&app);
  // Of two with one owner, the first names it.
  std::stable_partition(apps.begin(), apps.end(),
                        [](const auto* app) { return app->latest != nullptr; });

  std::map<int, Memo> earlier = std::exchange(memos_, {});
  std::set<std::string> named;
  for (const ApplicationTotals* app : apps) {
    Memo& memo = memos_[app->serial] = std::move(earlier[app->serial]);
    Identify(*app, view, walk, memo);
    OwnerReading& owner = memo.owner;
    for (ClientReading& client : Clients(*app, topology, now).Build(memo.devices)) {
      client.id = absl::StrCat("application ", app->serial);
      client.owner = owner.key;
      client.time = now;
      if (!view.totals.has_rates) client.latencies.clear();
      out.clients.push_back(std::move(client));
    }
    FillPodFromMonitor(*app, *view.totals.line, memo.devices, owner.who);
    if (!memo.in_proc && cpus > 0 && !app->machine_seconds.empty()) {
      owner.cpu = {ToCount(app->machine_seconds.at("user"), now, cpus),
                   ToCount(app->machine_seconds.at("system"), now, cpus)};
    }
    if (memo.in_proc && named.insert(owner.key).second) followed_[owner.key] = owner.who;
    out.owners.push_back(owner);
  }
  ReportFormer(walk, out);
}

void Applications::ReportHolders(const WalkResult& walk, Instant now, Readings& out) {
  for (const FollowedProcess& process : walk.processes) {
    for (const Descriptor& descriptor : process.descriptors) {
      const std::optional<uint8_t> number =
          ParseInteger<uint8_t>(absl::StripPrefix(descriptor.node, "/dev/neuron"));
      if (!number) continue;
      out.clients.push_back({DeviceKey(*number), process.owner.key, process.owner.key, now});
      followed_.try_emplace(process.owner.key);
    }
  }
  ReportFormer(walk, out);
}

// The assembler takes the first reading of an owner, so those that are current can come again here.
void Applications::ReportFormer(const WalkResult& walk, Readings& out) {
  std::map<std::string, Who> earlier = std::exchange(followed_, {});
  for (const FollowedProcess& process : walk.processes) {
    const auto labels = earlier.find(process.owner.key);
    if (labels == earlier.end()) continue;
    Who& who = out.owners.emplace_back(process.owner).who;
    who.tag = labels->second.tag;
    FillPod(labels->second, who);
    followed_.insert(earlier.extract(labels));
  }
}

}  // namespace accelstat::neuron
