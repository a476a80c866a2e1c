#include "metrics/client_tracker.h"

#include "util/text.h"

namespace accelstat {

namespace {

// Takes what the owner's other clients list off the `memory` of a client that may repeat it.
void SubtractRepeats(const ClientReading& client, const std::vector<const ClientReading*>& clients,
                     std::vector<Region>& memory) {
  for (const ClientReading* other : clients) {
    if (other == &client || other->owner != client.owner || other->bus_id != client.bus_id)
      continue;
    std::map<Location, uint64_t> listed = BytesByLocation(other->memory);
    for (Region& region : memory) region.bytes -= std::min(region.bytes, listed[region.location]);
  }
}

}  // namespace

void AddWork(std::vector<EngineWork>& sum, const EngineWork& more) {
  const auto same = FindEngine(sum, more.id);
  if (same == sum.end()) {
    sum.push_back(more);
    return;
  }
  same->known = same->known || more.known;
  same->gained_seconds += more.gained_seconds;
  if (more.ratio) same->ratio = same->ratio.value_or(0) + *more.ratio;
}

RuntimeUse ClientTracker::RuntimeGains(const ClientReading& reading, const Timing& timing,
                                       Client& client) {
  const auto gains = [&](const std::map<std::string, Count>& counts,
                         std::map<std::string, Counter>& counters) {
    std::map<std::string, CounterValue> gained;
    for (const auto& [name, count] : CleanKeys(counts)) {
      gained[name].total = counters[name].Advance(count, timing, reading.opened_after);
      gained[name].rate = counters[name].rate();
    }
    return gained;
  };
  RuntimeUse use{gains(reading.executions, client.executions),
                 gains(reading.execution_errors, client.execution_errors),
                 /*execution_device=*/"",
                 reading.latencies,
                 reading.memory_categories,
                 reading.models.value_or(std::vector<Model>())};
  for (Latency& latency : use.latencies) {
    latency = {CleanText(latency.scope), CleanText(latency.percentile), latency.seconds};
  }
  for (MemoryCategory& part : use.memory_categories) part.category = CleanText(part.category);
  for (Model& model : use.models) model.name = CleanText(model.name);
  return use;
}

std::vector<ClientWork> ClientTracker::Update(const std::vector<const ClientReading*>& clients,
                                              const Timing& timing, Instant now) {
  ++update_;
  std::vector<ClientWork> works;
  for (const ClientReading* reading : clients) {
    Client& client = clients_[{reading->bus_id, reading->id}];
    if (client.update == update_) continue;
    client.update = update_;
    client.seen = now;

    ClientWork work{.bus_id = reading->bus_id,
                    .id = reading->id,
                    .owner = reading->owner,
                    .memory = reading->memory,
                    .runtime = RuntimeGains(*reading, timing, client),
                    .lists_models = reading->models.has_value(),
                    .closed = reading->closed,
                    .uncounted = reading->uncounted};
    work.unread = reading->unread;
    for (Region& region : work.memory) region.name = CleanText(region.name);
    if (reading->energy) {
      const double gained = client.energy.Advance(*reading->energy, timing, reading->opened_after);
      work.energy_joules = {gained, client.energy.rate()};
    }
    if (reading->engines) {
      const std::optional<Instant> zero_at =
          client.engines_listed ? client.engines_listed : reading->opened_after;
      work.engines.emplace();
      for (const ClientEngineReading& engine : *reading->engines) {
        const EngineId id{CleanText(engine.id.name), engine.id.core};
        Counter& counter = client.engines[id];
        if (!engine.busy) continue;
        const double gained = counter.Advance(*engine.busy, timing, zero_at);
        AddWork(*work.engines,
                {id, /*known=*/true, gained, counter.rate(), engine.busy->time, engine.units});
      }
      // Adds, as unknown, the engines that could not be parsed or that only earlier readings had.
      for (const auto& [id, counter] : client.engines) AddWork(*work.engines, {.id = id});
      client.engines_listed = reading->time;
    }
    if (reading->repeats_memory) SubtractRepeats(*reading, clients, work.memory);
    works.push_back(std::move(work));
  }
  std::erase_if(clients_, [&](const auto& entry) { return now - entry.second.seen > kRetention; });
  return works;
}

}  // namespace accelstat
