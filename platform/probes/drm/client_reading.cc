#include "platform/probes/drm/client_reading.h"

#include <algorithm>
#include <set>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/linux/drm/drivers.h"

namespace accelstat {
namespace {

std::optional<Count> BusyCount(const FdinfoEngine& engine, Instant time) {
  if (engine.garbled) return std::nullopt;
  const auto capacity = static_cast<double>(engine.capacity);
  if (engine.busy_nanoseconds) {
    return Count{*engine.busy_nanoseconds, time, KernelTimeRule(1e-9 / capacity)};
  }
  if (!engine.busy_cycles || !engine.total_cycles) return std::nullopt;
  return Count{.raw = *engine.busy_cycles,
               .time = time,
               .rule = KernelTimeRule(1 / capacity),
               .clock_ticks = engine.total_cycles};
}

std::vector<Region> UsedMemory(const Fdinfo& info) {
  std::vector<Region> memory;
  std::set<Location> unknown;  // The sum of the other regions there would be too low.
  for (const FdinfoRegion& region : info.regions) {
    const Location location = RegionLocation(region.name);
    const std::optional<uint64_t> bytes = region.Used();
    if (!bytes) {
      unknown.insert(location);
    } else if (*bytes > 0 ||
               (location != Location::kUnknown && !region.name.starts_with("stolen"))) {
      memory.push_back({region.name, location, *bytes});
    }
  }
  std::erase_if(memory, [&](const Region& region) { return unknown.contains(region.location); });
  return memory;
}

}  // namespace

ClientReading ToClientReading(const Fdinfo& info, std::string_view family, Instant time) {
  ClientReading client{.time = time, .memory = UsedMemory(info)};
  Driver driver = FindDriver(info.driver);
  const auto counted = std::count_if(info.engines.begin(), info.engines.end(),
                                     [](const FdinfoEngine& engine) { return engine.counted; });
  if (counted == 0 && (!driver.omits_idle_engines || info.damaged)) return client;
  driver.undivided = driver.undivided && counted == 1;
  client.engines.emplace();
  for (const FdinfoEngine& engine : info.engines) {
    if (!engine.counted) continue;
    client.engines->push_back(
        {{EngineClass(driver, family, engine.name)}, BusyCount(engine, time)});
  }
  return client;
}

bool HasWorked(const Fdinfo& before, const Fdinfo& after) {
  return !std::equal(before.engines.begin(), before.engines.end(), after.engines.begin(),
                     after.engines.end(), [](const FdinfoEngine& left, const FdinfoEngine& right) {
                       return left.busy_nanoseconds == right.busy_nanoseconds &&
                              left.busy_cycles == right.busy_cycles;
                     });
}

}  // namespace accelstat
