// Merges what the probes know of each device, names it, and keeps its counters.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "metrics/client_tracker.h"
#include "metrics/counter.h"
#include "metrics/late_counts.h"
#include "metrics/readings.h"
#include "metrics/snapshot.h"

namespace accelstat {

class DeviceTracker {
 public:
  // Where several readings give the same value of one device, the first is used. Corrects the
  // ratios of `clients` whose counts are late.
  std::vector<Device> Update(const std::vector<const DeviceReading*>& readings,
                             std::vector<ClientWork>& clients, const Timing& timing);

  // Returns an empty name for a device that was never seen.
  std::string NameOf(const std::string& bus_id) const;

 private:
  struct EngineState {
    EngineId id;
    CounterSum own;  // The device's own count, where there is one.
    double busy_seconds = 0;
    CounterSum flops;
  };
  struct State {
    std::string name;
    std::string hardware_id;
    std::vector<EngineState> engines;
    std::set<Location> client_locations;
    std::map<std::string, CounterSum> awake;
    CounterSum energy;
    std::map<std::string, CounterFromSource> hardware_errors;
    std::map<std::string, CounterSum> transferred_bytes;
    std::map<std::string, CounterSum> executions;
    CounterSum interrupts;
    LateCounts late_counts;
    double attributed_seconds = 0;
  };

  State& StateOf(const DeviceReading& reading);
  static void AddEngines(const DeviceReading& reading, const std::vector<ClientWork*>& clients,
                         const Timing& timing, State& state, Device& device);
  static void AddAwakeAndEnergy(const DeviceReading& reading, const Timing& timing, State& state,
                                Device& device);
  static void AddEvents(const DeviceReading& reading, const Timing& timing, State& state,
                        Device& device);
  static void AddMemory(const DeviceReading& reading, const std::vector<ClientWork*>& clients,
                        State& state, Device& device);

  std::map<std::string, State> states_;  // By bus id. Never erased, as a device may return.
  // Devices that another has replaced at their bus address, by bus id and hardware id.
  std::map<std::pair<std::string, std::string>, State> displaced_;
  std::map<std::string, int> next_number_;
};

}  // namespace accelstat
