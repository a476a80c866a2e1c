// What a probe hands to the assembler: raw, vendor-neutral, and without any history. Text is as
// the source gave it. Whatever could not be read is left empty.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "metrics/counter.h"
#include "metrics/snapshot.h"

namespace accelstat {

// An engine's own busy time, scaled so that the counts together gain at most a second a second.
// Without counts it only says that the engine exists, so that its series can start at 0.
struct EngineReading {
  EngineId id;
  Basis basis = Basis::kMeasured;
  std::vector<Count> busy;
  std::vector<Count> flops;
};

struct DeviceReading : DeviceGauges {
  std::string bus_id;       // The key under which probes' readings are merged.
  std::string hardware_id;  // Tells that another device has taken the same place on the bus.
  std::string family;       // The name without its number: gpu, or a word for an NPU.
  std::string vendor;
  std::string model;
  std::string driver;
  // The driver reports its clients' time, so a device without clients is idle.
  bool idle_without_clients = false;
  // Some of its clients could not be read.
  bool clients_incomplete = false;
  std::vector<EngineReading> engines;
  std::map<std::string, Count> awake;  // By part.
  std::vector<Memory> memory;
  std::vector<Count> energy;
  std::vector<Clock> clocks;
  std::map<std::string, Count> hardware_errors;
  // The driver's own number, which is then its name. `bus_id` is then a key, and no address.
  std::optional<int> number;
  std::map<std::string, std::vector<Count>> transferred_bytes;  // By direction.
  std::map<std::string, Count> executions;
  std::vector<Latency> latencies;
  std::optional<Count> interrupts;
  bool users_hidden = false;
  std::string uncounted_work;
};

struct ClientEngineReading {
  EngineId id;
  std::optional<Count> busy;  // Scaled by the number of units in the class. Empty if garbled.
};

// One open context on a device. It is listed once, however many processes share it.
struct ClientReading {
  std::string bus_id;  // Empty for what an application does on no device in particular.
  std::string id;      // Unique on its device.
  std::string owner;   // An OwnerReading's key.
  Instant time;
  std::optional<Instant> opened_after;  // A time at which it did not exist yet.
  // Empty if the time is unknown. An engine that no list has held yet has not been used.
  std::optional<std::vector<ClientEngineReading>> engines;
  std::vector<Region> memory;
  std::map<std::string, Count> executions;
  std::map<std::string, Count> execution_errors;
  std::vector<Latency> latencies;
  std::vector<MemoryCategory> memory_categories;  // The assembler fills in the device of these two.
  std::optional<std::vector<Model>> models;
  bool closed = false;  // It is gone, and is listed only for its last counts.
};

// A process, or whatever else a platform accounts work to. A probe reports it until it exits.
struct OwnerReading {
  std::string key;  // Never reused, as a pid is.
  std::optional<int> pid;
  ProcessLabels labels;
  std::string script;
  std::string user;
  std::optional<Instant> started_after;
  struct Cpu {
    Count user;
    Count system;
  };
  std::optional<Cpu> cpu;
  std::optional<uint64_t> resident_bytes;
  std::string application;
  std::optional<CpuShare> cpu_share;
  bool exited = false;  // It is listed only for its last counts.
  std::vector<int> members;
  bool watched = false;
  bool unreadable = false;
  bool service = false;
  std::optional<double> busiest_thread_ratio;
};

// Several probes may each know a part of the host.
struct HostReading {
  // Names and gauges, which reach the snapshot as they are. Its counters are ignored.
  Host gauges;
  std::map<std::string, std::vector<Count>> cpu_time;      // By mode, a count per CPU.
  std::map<std::string, std::vector<Count>> pressure;      // By resource.
  std::map<std::string, std::vector<Count>> dram_traffic;  // By direction.
  std::vector<Count> cpu_energy;
  std::vector<Count> dram_energy;
  std::vector<Count> package_energy;
};

struct Readings {
  bool present = false;  // The probe's hardware is there.
  bool failed = false;   // Nothing that the probe exists for could be read.
  std::optional<HostReading> host;
  std::vector<DeviceReading> devices;
  std::vector<ClientReading> clients;
  std::vector<OwnerReading> owners;
  std::optional<int> processes_unreadable;
  std::vector<Source> sources;
  std::optional<uint64_t> lost_events;
  bool starting = false;
  std::shared_ptr<const ForeignMetrics> foreign;
  // Its sources keep their counts, so nothing is lost if it is next read many intervals from now.
  bool can_wait = false;
};

}  // namespace accelstat
