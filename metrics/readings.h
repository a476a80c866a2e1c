// What a probe returns to the assembler: raw, vendor-neutral values without history. Text is not
// yet cleaned. Whatever could not be read is left empty.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/counter.h"
#include "metrics/snapshot.h"

namespace accelstat {

// An engine's busy time as the device counts it, scaled so that the counts together gain at most
// one second per second. Without counts, it only declares the engine, so that its series starts at
// 0.
struct EngineReading {
  EngineId id;
  Basis basis = Basis::kMeasured;
  std::vector<Count> busy;
  std::vector<Count> flops;
};

struct DeviceReading : DeviceGauges {
  std::string bus_id;       // The key under which probes' readings are merged.
  std::string hardware_id;  // Changes if another device takes this bus address.
  std::string family;       // The device's name without its number, such as gpu.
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
  // If set, the device is named by this number of the driver's, and `bus_id` is not shown.
  std::optional<int> number;
  std::map<std::string, std::vector<Count>> transferred_bytes;  // By direction.
  std::map<std::string, Count> executions;
  std::vector<Latency> latencies;
  std::optional<Count> interrupts;
  Accounting accounting;
  // Release 0.1.0 did not list this device. It is numbered last, so that the others keep their
  // names.
  bool numbered_last = false;
  // The probe only knows that the device exists. If another probe reports the same bus id, or the
  // same vendor and family where this reading has no `hardware_id`, then this reading is dropped,
  // with its clients and sources.
  bool placeholder = false;
  // Release 0.1.0 wrongly listed this device. It is not shown, but it uses up its number, so that
  // the others keep their names.
  bool only_reserves_name = false;
};

struct ClientEngineReading {
  EngineId id;
  std::optional<Count> busy;  // Scaled by the number of units in the class. Empty if corrupt.
  double units = 1;
};

// One open context on a device. It is listed once, however many processes share it.
struct ClientReading {
  std::string bus_id;  // Empty for an application's activity that is tied to no device.
  std::string id;      // Unique on its device.
  std::string owner;   // An OwnerReading's key.
  Instant time;
  std::optional<Instant> opened_after;  // A time when the client did not exist yet.
  // Empty if busy time is unknown. An engine that has never been listed has not been used.
  std::optional<std::vector<ClientEngineReading>> engines;
  std::vector<Region> memory;
  std::map<std::string, Count> executions;
  std::map<std::string, Count> execution_errors;
  std::vector<Latency> latencies;
  // The assembler fills in `device` here and in `models`.
  std::vector<MemoryCategory> memory_categories;
  std::optional<std::vector<Model>> models;
  bool closed = false;  // The client is gone, and is listed only for its final counts.
  // The client's process can submit the work that Accounting::uncounted_work names.
  bool uncounted = false;
  // The counts were not read while the device was last awake, so that it could fall asleep.
  bool unread = false;
  // The owner's other clients on the device may list some of `memory` too. Only the rest counts.
  bool repeats_memory = false;
  std::optional<Count> energy;
};

// A process, or whatever else a platform attributes work to. A probe reports it until it exits.
struct OwnerReading {
  std::string key;  // Unlike a pid, a key is never reused.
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
  bool exited = false;  // The owner is gone, and is listed only for its final counts.
  std::vector<int> members;
  bool watched = false;
  bool unreadable = false;
  bool service = false;
  std::optional<double> busiest_thread_ratio;
};

// Several probes may each know a part of the host.
struct HostReading {
  // Names and gauges, which reach the snapshot unchanged. The counters in this struct are ignored.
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
  // The probe's sources are cumulative, so nothing is lost if it is not read for many intervals.
  bool can_wait = false;
};

}  // namespace accelstat
