// The names of a snapshot's fields in JSON, once for writing and for reading. A field that depends
// on another must come after it.
#pragma once

#include <concepts>
#include <type_traits>

#include "metrics/catalog.h"
#include "metrics/snapshot.h"
#include "metrics/snapshot_json.h"

namespace accelstat {

// Matches Struct for the reader, and const Struct for the writer.
template <typename T, typename Struct>
concept Like = std::same_as<std::remove_const_t<T>, Struct>;

// Like Field(), but does not write a value that is empty or 0.
template <typename Value>
void RareField(auto& io, std::string_view key, Value& value) {
  if (!std::is_const_v<Value> || value != Value()) io.Field(key, value);
}

void Fields(auto& io, Like<CounterValue> auto& tally) {
  io.Field("total", tally.total);
  io.Field("per_second", tally.rate);
}

void Fields(auto& io, Like<EngineId> auto& id) {
  io.Field("engine", id.name);
  io.Field("core", id.core);
}

void Fields(auto& io, Like<Engine> auto& engine) {
  Fields(io, engine.id);
  io.Field("basis", engine.basis);
  io.Field("busy_seconds", engine.busy_seconds);
  io.Field("busy_ratio", engine.busy_ratio);
  io.Field("flops", engine.flops);
}

void Fields(auto& io, Like<Memory> auto& memory) {
  io.Field("location", memory.location);
  io.Field("used_bytes", memory.used_bytes);
  if (memory.used_bytes) io.Field("basis", memory.basis);
  io.Field("total_bytes", memory.total_bytes);
}

void Fields(auto& io, Like<Clock> auto& clock) {
  io.Field("clock", clock.name);
  io.Field("hertz", clock.hertz);
  io.Field("max_hertz", clock.max_hertz);
  io.Field("limit_hertz", clock.limit_hertz);
  io.Field("requested_hertz", clock.requested_hertz);
}

void Fields(auto& io, Like<Awake> auto& awake) {
  io.Field("part", awake.part);
  io.Field("seconds", awake.seconds);
  io.Field("ratio", awake.ratio);
}

void Fields(auto& io, Like<Latency> auto& latency) {
  io.Field("scope", latency.scope);
  io.Field("percentile", latency.percentile);
  io.Field("seconds", latency.seconds);
}

// Only what a view or the summary of a recording needs.
void Fields(auto& io, Like<Accounting> auto& accounting) {
  io.Flag("users_hidden", accounting.users_hidden);
  io.Field("uncounted_work", accounting.uncounted_work);
  io.Field("total_engine", accounting.total_engine);
  RareField(io, "delay_seconds", accounting.delay_seconds);
  RareField(io, "sampling_seconds", accounting.sampling_seconds);
  io.Flag("busy_misses_work", accounting.busy_misses_work);
  io.Flag("awake_misses_work", accounting.awake_misses_work);
}

void Fields(auto& io, Like<Device> auto& device) {
  io.Field("device", device.name);
  io.Field("kind", device.kind);
  io.Field("vendor", device.vendor);
  io.Field("model", device.model);
  io.Field("driver", device.driver);
  io.Field("bus_id", device.bus_id);
  io.Field("utilization_ratio", device.utilization_ratio);
  if (device.utilization_ratio) io.Field("utilization_basis", device.utilization_basis);
  io.Field("clients_incomplete", device.clients_incomplete);
  Fields(io, device.accounting);
  io.Field("engines", device.engines);
  io.Field("awake", device.awake);
  io.Field("memory", device.memory);
  io.Field("energy_joules", device.energy_joules);
  io.Field("power_watts", device.power_watts);
  io.Field("clocks", device.clocks);
  io.Field("hardware_errors", device.hardware_errors);
  io.Field("transferred_bytes", device.transferred_bytes);
  io.Field("executions", device.executions);
  io.Field("latencies", device.latencies);
  io.Field("interrupts", device.interrupts);
  ForEachGauge<DeviceGauges>(
      [&](const MetricInfo& metric, auto member) { io.Field(metric.json_key, device.*member); });
}

void Fields(auto& io, Like<ProcessLabels> auto& labels) {
  io.Field("process", labels.process);
  io.Field("namespace", labels.kubernetes_namespace);
  io.Field("pod", labels.pod);
  io.Field("container", labels.container);
  io.Field("tag", labels.tag);
}

void Fields(auto& io, Like<Region> auto& region) {
  io.Field("region", region.name);
  io.Field("location", region.location);
  io.Field("bytes", region.bytes);
}

void Fields(auto& io, Like<EngineUse> auto& engine) {
  Fields(io, engine.id);
  io.Field("busy_seconds", engine.busy_seconds);
  io.Field("busy_ratio", engine.busy_ratio);
}

void Fields(auto& io, Like<DeviceUse> auto& use) {
  io.Field("device", use.device);
  io.Field("attached", use.attached);
  io.Field("engines", use.engines);
  io.Field("memory", use.memory);
  io.Field("models_loaded", use.models_loaded);
  io.Field("estimated_energy_joules", use.energy_joules);
}

void Fields(auto& io, Like<MemoryCategory> auto& part) {
  io.Field("location", part.location);
  io.Field("category", part.category);
  io.Field("device", part.device);
  io.Field("core", part.core);
  io.Field("bytes", part.bytes);
}

void Fields(auto& io, Like<Model> auto& model) {
  io.Field("id", model.id);
  io.Field("name", model.name);
  io.Field("device", model.device);
  io.Field("core", model.core);
  io.Field("device_bytes", model.device_bytes);
  io.Field("system_bytes", model.system_bytes);
}

void Fields(auto& io, Like<RuntimeUse> auto& use) {
  io.Field("executions", use.executions);
  io.Field("execution_errors", use.execution_errors);
  io.Field("execution_device", use.execution_device);
  io.Field("latencies", use.latencies);
  io.Field("memory_categories", use.memory_categories);
  io.Field("models", use.models);
}

void Fields(auto& io, Like<CpuShare> auto& share) {
  io.Field("user", share.user);
  io.Field("system", share.system);
}

void Fields(auto& io, Like<CpuTime> auto& cpu) {
  io.Field("user", cpu.user_seconds);
  io.Field("system", cpu.system_seconds);
}

void Fields(auto& io, Like<Process> auto& process) {
  io.Field("pid", process.pid);
  Fields(io, process.labels);
  io.Field("script", process.script);
  io.Field("user", process.user);
  io.Field("cpu_seconds", process.cpu);
  io.Field("cpu_ratio", process.cpu_ratio);
  io.Field("cpu_system_ratio", process.cpu_system_ratio);
  io.Field("resident_bytes", process.resident_bytes);
  io.Field("devices", process.devices);
  io.Field("application", process.application);
  io.Field("cpu_share", process.cpu_share);
  io.Field("members", process.members);
  io.Flag("watched", process.watched);
  io.Flag("unreadable", process.unreadable);
  io.Flag("service", process.service);
  io.Field("busiest_thread_ratio", process.busiest_thread_ratio);
  RareField(io, "busy_unknown", process.busy_unknown);
  Fields(io, process.runtime);
}

void Fields(auto& io, Like<ProcessGroup> auto& group) {
  io.Field("pid", group.pid);
  Fields(io, group.labels);
  io.Field("alive", group.alive);
  io.Field("cpu_seconds", group.cpu);
  io.Field("devices", group.devices);
  RareField(io, "busy_unknown", group.busy_unknown);
  Fields(io, group.runtime);
}

void Fields(auto& io, Like<Host> auto& host) {
  io.Field("hostname", host.hostname);
  io.Field("os", host.os);
  io.Field("model", host.model);
  io.Field("cpu_seconds", host.cpu_seconds);
  io.Field("cpu_busy_ratio", host.cpu_busy_ratio);
  io.Field("cpu_system_ratio", host.cpu_system_ratio);
  io.Field("memory_available_estimated", host.memory_available_estimated);
  io.Field("pressure_seconds", host.pressure_seconds);
  io.Field("dram_transferred_bytes", host.dram_transferred_bytes);
  io.Field("cpu_energy_joules", host.cpu_energy_joules);
  io.Field("dram_energy_joules", host.dram_energy_joules);
  io.Field("package_energy_joules", host.package_energy_joules);
  ForEachGauge<HostGauges>(
      [&](const MetricInfo& metric, auto member) { io.Field(metric.json_key, host.*member); });
}

void Fields(auto& io, Like<Source> auto& source) {
  io.Field("source", source.name);
  io.Field("device", source.device);
  io.Field("state", source.state);
  io.Field("detail", source.detail);
  io.Field("cure", source.cure);
}

void Fields(auto& io, Like<ProbeState> auto& probe) {
  io.Field("probe", probe.name);
  io.Field("present", probe.present);
  io.Field("up", probe.up);
  io.Field("duration_seconds", probe.duration);
  io.Field("errors", probe.errors);
  io.Field("lost_events", probe.lost_events);
  io.Field("starting", probe.starting);
  io.Field("sources", probe.sources);
}

void Fields(auto& io, Like<Snapshot> auto& snapshot) {
  int version = kSnapshotVersion;
  io.Field("version", version);
  io.Field("time", snapshot.time);
  io.Field("accelstat_version", snapshot.accelstat_version);
  io.Field("host", snapshot.host);
  io.Field("devices", snapshot.devices);
  RareField(io, "missing_devices", snapshot.missing_devices);
  io.Field("processes", snapshot.processes);
  io.Field("groups", snapshot.groups);
  io.Field("groups_overflow", snapshot.groups_overflow);
  io.Field("processes_unreadable", snapshot.processes_unreadable);
  io.Field("probes", snapshot.probes);
}

}  // namespace accelstat
