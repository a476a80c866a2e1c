#include "metrics/assembler.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "metrics/merge.h"
#include "metrics/placeholders.h"
#include "util/text.h"

namespace accelstat {
namespace {

std::vector<ProbeResult> WithoutReplacedPlaceholders(const std::vector<ProbeResult>& results) {
  std::vector<const DeviceReading*> devices;
  for (const ProbeResult& result : results) {
    if (!result.readings) continue;
    for (const DeviceReading& device : result.readings->devices) devices.push_back(&device);
  }
  std::vector<ProbeResult> kept;
  kept.reserve(results.size());
  for (const ProbeResult& result : results) {
    kept.push_back(
        {result.name, DropReplacedPlaceholders(result.readings, devices), result.duration});
  }
  return kept;
}

}  // namespace

ProbeState Assembler::StateOf(const ProbeResult& result) {
  ProbeHistory& history = history_[result.name];
  ProbeState state{.name = result.name, .duration = result.duration};
  if (result.readings) {
    history.was_present = history.was_present || result.readings->present;
    state.up = !result.readings->failed;
    state.lost_events = result.readings->lost_events;
    state.starting = result.readings->starting;
    for (const Source& source : result.readings->sources) {
      const std::string name = devices_.NameOf(source.device);
      state.sources.push_back({CleanText(source.name), source.state, CleanText(source.detail),
                               CleanText(source.cure),
                               name.empty() ? CleanText(source.device) : name});
    }
  } else {
    state.sources.push_back({.name = "all sources",
                             .state = SourceState::kFailing,
                             .detail = absl::StrFormat("a read has not returned for %.0f s",
                                                       absl::ToDoubleSeconds(result.duration)),
                             .cure = "Look for a hung driver: sudo dmesg | tail"});
  }
  const bool failing = !state.up || std::any_of(state.sources.begin(), state.sources.end(),
                                                [](const Source& source) {
                                                  return source.state == SourceState::kFailing;
                                                });
  if (failing && result.readings && result.readings != history.last) ++history.errors;
  history.last = result.readings;
  // A probe that is down may well have hardware, so its failure must show in the metrics.
  state.present = history.was_present || !state.up;
  state.errors = history.errors;
  return state;
}

PresenceTracker::Reporters Assembler::ListReporters(const std::vector<ProbeResult>& results) const {
  PresenceTracker::Reporters reporters;
  for (const ProbeResult& result : results) {
    if (!result.readings) continue;
    for (const DeviceReading& device : result.readings->devices) {
      reporters[devices_.NameOf(device.bus_id)].insert(result.name);
    }
  }
  return reporters;
}

std::vector<OwnerWork> Assembler::MatchOwners(const std::vector<ProbeResult>& results,
                                              const std::vector<ClientWork>& clients) const {
  std::vector<OwnerWork> owners;
  std::map<std::string_view, size_t> index;
  for (const ProbeResult& result : results) {
    if (!result.readings) continue;
    for (const OwnerReading& owner : result.readings->owners) {
      if (index.try_emplace(owner.key, owners.size()).second) {
        owners.push_back({.reading = &owner, .probe = result.name});
      }
    }
  }
  for (const ClientWork& client : clients) {
    const auto owner = index.find(client.owner);
    const std::string device = devices_.NameOf(client.bus_id);
    if (owner != index.end() && (!device.empty() || client.bus_id.empty())) {
      owners[owner->second].clients[device].push_back(&client);
    }
  }
  return owners;
}

void Assembler::CountEarlier(const std::vector<ProbeResult>& results, Instant now) {
  std::map<uint64_t, size_t> probe_by_sequence;
  std::vector<ProbeResult> then;
  then.reserve(results.size());
  for (const ProbeResult& result : results) {
    for (const auto& [sequence, readings] : result.earlier)
      probe_by_sequence[sequence] = then.size();
    then.push_back({result.name, history_[result.name].last, result.duration});
  }
  for (const auto& [sequence, probe] : probe_by_sequence) {
    then[probe].readings = results[probe].earlier.at(sequence);
    AssembleLatest(WithoutReplacedPlaceholders(then), now);
  }
}

Snapshot Assembler::Assemble(const std::vector<ProbeResult>& results, Instant now,
                             absl::Time wall_time) {
  CountEarlier(results, now);
  for (const ProbeResult& result : results) {
    if (!result.readings) ++history_[result.name].errors;
  }
  Snapshot snapshot = AssembleLatest(WithoutReplacedPlaceholders(results), now);
  presence_.Update(ListReporters(results), snapshot);
  doubts_.Update(snapshot, timing_, now);
  snapshot.time = wall_time;
  return snapshot;
}

Snapshot Assembler::AssembleLatest(const std::vector<ProbeResult>& results, Instant now) {
  Snapshot snapshot{.accelstat_version = options_.version};
  std::vector<const DeviceReading*> devices;
  std::vector<const ClientReading*> clients;
  std::optional<HostReading> host;
  for (const ProbeResult& result : results) {
    if (!result.readings) continue;
    const Readings& readings = *result.readings;
    for (const DeviceReading& device : readings.devices) devices.push_back(&device);
    for (const ClientReading& client : readings.clients) clients.push_back(&client);
    if (readings.host && host) Merge(*host, *readings.host);
    if (!host) host = readings.host;
    if (readings.foreign) snapshot.foreign = readings.foreign;
    snapshot.processes_unreadable =
        std::max(snapshot.processes_unreadable, readings.processes_unreadable);
  }
  if (host) snapshot.host = host_.Update(*host, timing_);
  std::vector<ClientWork> works = clients_.Update(clients, timing_, now);
  snapshot.devices = devices_.Update(devices, works, timing_);
  std::set<std::string> probes_down;
  for (const ProbeResult& result : results) {
    if (!snapshot.probes.emplace_back(StateOf(result)).up) probes_down.insert(result.name);
  }
  processes_.Update(MatchOwners(results, works), probes_down, timing_, now, snapshot);
  return snapshot;
}

}  // namespace accelstat
