#include "metrics/process_tracker.h"

#include <algorithm>

#include "metrics/runtime_use.h"
#include "util/text.h"

namespace accelstat {
namespace {

ProcessLabels CleanLabels(const ProcessLabels& labels) {
  return {CleanText(labels.process), CleanText(labels.kubernetes_namespace), CleanText(labels.pod),
          CleanText(labels.container), CleanText(labels.tag)};
}

void AddRegion(std::vector<Region>& memory, const Region& more) {
  const auto same = std::find_if(memory.begin(), memory.end(),
                                 [&](const Region& region) { return region.name == more.name; });
  if (same == memory.end()) {
    memory.push_back(more);
  } else {
    same->bytes += more.bytes;
  }
}

void AddClient(const ClientWork& client, bool with_ratios, DeviceUse& use) {
  use.attached = use.attached || !client.closed;
  if (client.lists_models)
    use.models_loaded = use.models_loaded.value_or(0) + CountModels(client.runtime.models);
  for (const Region& region : client.memory) AddRegion(use.memory, region);
  if (client.energy_joules) {
    CounterValue& energy = use.energy_joules ? *use.energy_joules : use.energy_joules.emplace();
    energy.total += client.energy_joules->total;
    if (with_ratios && client.energy_joules->rate) {
      energy.rate = energy.rate.value_or(0) + *client.energy_joules->rate;
    }
  }
  if (!client.engines) return;
  for (const EngineWork& work : *client.engines) {
    if (!work.known) continue;
    auto engine = FindEngine(use.engines, work.id);
    if (engine == use.engines.end()) {
      if (work.id.core && work.gained_seconds == 0) continue;
      engine = use.engines.insert(engine, {.id = work.id});
    }
    engine->busy_seconds += work.gained_seconds;
    if (with_ratios && work.ratio) {
      engine->busy_ratio = std::min(engine->busy_ratio.value_or(0) + *work.ratio, 1.0);
    }
  }
}

void AddEvidence(const std::vector<const ClientWork*>& clients, Instant now, DeviceUse& use) {
  if (use.attached) {
    use.first_attached = std::min(use.first_attached, now);
    use.last_attached = now;
    use.timed = true;
    use.stalled = use.unread = use.uncounted = false;
  }
  for (const ClientWork* client : clients) {
    use.stalled = use.stalled || client->stalled;
    use.unread = use.unread || client->unread;
    use.uncounted = use.uncounted || client->uncounted;
    use.timed = use.timed && client->engines;
    if (!client->engines) continue;
    for (const EngineWork& work : *client->engines) {
      use.timed = use.timed && work.known;
      if (work.id.RunsModels() && work.gained_seconds > 0) use.last_worked = now;
    }
  }
}

void AddCpu(const CpuTime& gain, std::optional<CpuTime>& total) {
  const CpuTime before = total.value_or(CpuTime{});
  total = {before.user_seconds + gain.user_seconds, before.system_seconds + gain.system_seconds};
}

std::vector<DeviceUse> ListUses(const std::map<std::string, DeviceUse>& devices) {
  std::vector<DeviceUse> uses;
  for (const auto& [name, use] : devices) uses.emplace_back(use).device = name;
  return uses;
}

}  // namespace

void ProcessTracker::Totals::ClearGauges() {
  for (auto& [name, use] : devices) {
    use.attached = false;
    use.memory.clear();
    use.models_loaded.reset();
    if (use.energy_joules) use.energy_joules->rate.reset();
    for (EngineUse& engine : use.engines) engine.busy_ratio.reset();
  }
  KeepOnlyCounters(runtime);
}

void ProcessTracker::Totals::Add(const std::string& device, const ClientWork& client,
                                 bool of_group) {
  if (!device.empty()) AddClient(client, /*with_ratios=*/!of_group, devices[device]);
  if (of_group) {
    AddToGroup(client.runtime, device, runtime);
  } else {
    AddToProcess(client.runtime, device, runtime);
  }
}

// Returns false if every group has a living process.
bool ProcessTracker::DropLongestEndedGroup(const std::set<GroupKey>& living) {
  auto oldest = groups_.end();
  for (auto group = groups_.begin(); group != groups_.end(); ++group) {
    if (living.contains(group->first) || group->first == OtherKey()) continue;
    if (oldest == groups_.end() || group->second.seen < oldest->second.seen) oldest = group;
  }
  if (oldest == groups_.end()) return false;
  groups_.erase(oldest);
  return true;
}

bool ProcessTracker::HasFreeSlot() const {
  return groups_.size() - groups_.count(OtherKey()) < static_cast<size_t>(options_.max_groups);
}

// Makes a group for each living owner that has none, at the cost of the groups that have ended.
// Returns the number of groups for which there is still no room.
int ProcessTracker::AdmitLiving(const std::vector<OwnerWork>& owners,
                                const std::vector<GroupKey>& keys,
                                const std::set<GroupKey>& withheld) {
  std::set<GroupKey> living = withheld;
  std::vector<const GroupKey*> waiting;
  for (size_t i = 0; i < owners.size(); ++i) {
    if (!owners[i].reading->exited && living.insert(keys[i]).second && !groups_.contains(keys[i])) {
      waiting.push_back(&keys[i]);
    }
  }
  size_t admitted = 0;
  while (admitted < waiting.size() && (HasFreeSlot() || DropLongestEndedGroup(living))) {
    groups_.try_emplace(*waiting[admitted++]);
  }
  return static_cast<int>(waiting.size() - admitted);
}

ProcessTracker::Group& ProcessTracker::GroupOf(const GroupKey& key) {
  if (const auto group = groups_.find(key); group != groups_.end()) return group->second;
  return groups_[HasFreeSlot() ? key : OtherKey()];
}

Process ProcessTracker::UpdateOwner(const OwnerWork& work, const GroupKey& key,
                                    const Timing& timing, Instant now) {
  const OwnerReading& reading = *work.reading;
  Process process{.pid = reading.pid,
                  .labels = key.first,
                  .script = CleanText(reading.script),
                  .user = CleanText(reading.user),
                  .resident_bytes = reading.resident_bytes,
                  .application = CleanText(reading.application),
                  .cpu_share = reading.cpu_share,
                  .members = reading.members,
                  .watched = reading.watched,
                  .unreadable = reading.unreadable,
                  .service = reading.service,
                  .busiest_thread_ratio = reading.busiest_thread_ratio};
  Owner& owner = owners_[reading.key];
  owner.seen = now;
  Group& group = GroupOf(key);
  group.seen = now;
  group.alive = group.alive || !reading.exited;
  group.probe = work.probe;

  if (reading.cpu) {
    const CpuTime gain{owner.user.Advance(reading.cpu->user, timing, reading.started_after),
                       owner.system.Advance(reading.cpu->system, timing, reading.started_after)};
    AddCpu(gain, owner.totals.cpu);
    AddCpu(gain, group.totals.cpu);
    process.cpu = owner.totals.cpu;
    const std::optional<double> user = owner.user.rate();
    const std::optional<double> system = owner.system.rate();
    if (user && system) {
      process.cpu_ratio = *user + *system;
      process.cpu_system_ratio = system;
    }
  }
  owner.totals.ClearGauges();
  for (const auto& [device, clients] : work.clients) {
    for (const ClientWork* client : clients) {
      owner.totals.Add(device, *client, /*of_group=*/false);
      group.totals.Add(device, *client, /*of_group=*/true);
    }
    if (!device.empty()) AddEvidence(clients, now, owner.totals.devices[device]);
  }
  process.devices = ListUses(owner.totals.devices);
  process.runtime = owner.totals.runtime;
  return process;
}

void ProcessTracker::Update(const std::vector<OwnerWork>& owners,
                            const std::set<std::string>& probes_down, const Timing& timing,
                            Instant now, Snapshot& snapshot) {
  if (options_.max_groups == 0) return;
  std::set<GroupKey> withheld;
  for (auto& [key, group] : groups_) {
    group.totals.ClearGauges();
    if (group.alive && probes_down.contains(group.probe)) {
      withheld.insert(key);
      group.seen = now;
    }
    group.alive = false;
  }
  std::vector<GroupKey> keys;
  keys.reserve(owners.size());
  for (const OwnerWork& work : owners) {
    keys.emplace_back(CleanLabels(work.reading->labels),
                      options_.pid_label ? work.reading->pid : std::nullopt);
  }
  snapshot.groups_overflow = AdmitLiving(owners, keys, withheld);
  snapshot.processes.reserve(owners.size());
  for (size_t i = 0; i < owners.size(); ++i) {
    (owners[i].reading->exited ? snapshot.exited : snapshot.processes)
        .push_back(UpdateOwner(owners[i], keys[i], timing, now));
  }
  const auto by_pid = [](const Process& left, const Process& right) {
    return left.pid < right.pid;
  };
  // A sort moves every process several times, even if they are in order.
  if (!std::is_sorted(snapshot.processes.begin(), snapshot.processes.end(), by_pid)) {
    std::stable_sort(snapshot.processes.begin(), snapshot.processes.end(), by_pid);
  }

  const auto expired = [&](const auto& entry) { return now - entry.second.seen > kRetention; };
  std::erase_if(owners_, expired);
  std::erase_if(groups_, expired);
  for (auto& [key, group] : groups_) {
    if (!group.alive && withheld.contains(key)) {
      group.alive = true;
      continue;
    }
    snapshot.groups.push_back({.labels = key.first,
                               .pid = key.second,
                               .alive = group.alive,
                               .cpu = group.totals.cpu,
                               .devices = ListUses(group.totals.devices),
                               .runtime = group.totals.runtime});
  }
}

}  // namespace accelstat
