#include "metrics/snapshot_json.h"

#include "metrics/json_writer.h"

namespace accelstat {

// The writer finds these by their argument, which an unnamed namespace would prevent.

static void WriteFields(JsonWriter& out, const Tally& tally) {
  out.Field("total", tally.total);
  out.Field("per_second", tally.rate);
}

static void WriteFields(JsonWriter& out, const EngineId& id) {
  out.Field("engine", id.name);
  out.Field("core", id.core);
}

static void WriteFields(JsonWriter& out, const Engine& engine) {
  WriteFields(out, engine.id);
  out.Field("basis", Name(engine.basis));
  out.Field("busy_seconds", engine.busy_seconds);
  out.Field("busy_ratio", engine.busy_ratio);
  out.Field("flops", engine.flops);
}

static void WriteFields(JsonWriter& out, const Memory& memory) {
  out.Field("location", Name(memory.location));
  if (memory.used_bytes) out.Field("basis", Name(memory.basis));
  out.Field("used_bytes", memory.used_bytes);
  out.Field("total_bytes", memory.total_bytes);
}

static void WriteFields(JsonWriter& out, const Clock& clock) {
  out.Field("clock", clock.name);
  out.Field("hertz", clock.hertz);
  out.Field("max_hertz", clock.max_hertz);
  out.Field("limit_hertz", clock.limit_hertz);
  out.Field("requested_hertz", clock.requested_hertz);
}

static void WriteFields(JsonWriter& out, const Awake& awake) {
  out.Field("part", awake.part);
  out.Field("seconds", awake.seconds);
  out.Field("ratio", awake.ratio);
}

static void WriteFields(JsonWriter& out, const Latency& latency) {
  out.Field("scope", latency.scope);
  out.Field("percentile", latency.percentile);
  out.Field("seconds", latency.seconds);
}

static void WriteFields(JsonWriter& out, const Device& device) {
  out.Field("device", device.name);
  out.Field("kind", device.kind);
  out.Field("vendor", device.vendor);
  out.Field("model", device.model);
  out.Field("driver", device.driver);
  out.Field("bus_id", device.bus_id);
  out.Field("utilization_ratio", device.utilization_ratio);
  if (device.utilization_ratio) out.Field("utilization_basis", Name(device.utilization_basis));
  out.Field("clients_incomplete", device.clients_incomplete);
  out.Field("engines", device.engines);
  out.Field("awake", device.awake);
  out.Field("memory", device.memory);
  out.Field("energy_joules", device.energy_joules);
  out.Field("power_watts", device.power_watts);
  out.Field("power_limit_watts", device.power_limit_watts);
  out.Field("power_critical_watts", device.power_critical_watts);
  out.Field("power_ratio", device.power_ratio);
  out.Field("clocks", device.clocks);
  out.Field("temperatures_celsius", device.temperatures_celsius);
  out.Field("fans_rpm", device.fans_rpm);
  out.Field("throttled", device.throttled);
  out.Field("unhealthy", device.unhealthy);
  out.Field("hardware_errors", device.hardware_errors);
  out.Field("cores", device.cores);
  out.Field("energy_age_seconds", device.energy_age_seconds);
  out.Field("transferred_bytes", device.transferred_bytes);
  out.Field("queue_depths", device.queue_depths);
  out.Field("executions", device.executions);
  out.Field("latencies", device.latencies);
  out.Field("firmware_running", device.firmware_running);
  out.Field("interrupts", device.interrupts);
}

static void WriteFields(JsonWriter& out, const Who& who) {
  out.Field("process", who.process);
  out.Field("namespace", who.kubernetes_namespace);
  out.Field("pod", who.pod);
  out.Field("container", who.container);
  out.Field("tag", who.tag);
}

static void WriteFields(JsonWriter& out, const Region& region) {
  out.Field("region", region.name);
  out.Field("location", Name(region.location));
  out.Field("bytes", region.bytes);
}

static void WriteFields(JsonWriter& out, const EngineUse& engine) {
  WriteFields(out, engine.id);
  out.Field("busy_seconds", engine.busy_seconds);
  out.Field("busy_ratio", engine.busy_ratio);
}

static void WriteFields(JsonWriter& out, const DeviceUse& use) {
  out.Field("device", use.device);
  out.Field("attached", use.attached);
  out.Field("engines", use.engines);
  out.Field("memory", use.memory);
  out.Field("models_loaded", use.models_loaded);
}

static void WriteFields(JsonWriter& out, const MemoryCategory& part) {
  out.Field("location", Name(part.location));
  out.Field("category", part.category);
  out.Field("device", part.device);
  out.Field("core", part.core);
  out.Field("bytes", part.bytes);
}

static void WriteFields(JsonWriter& out, const Model& model) {
  out.Field("id", model.id);
  out.Field("name", model.name);
  out.Field("device", model.device);
  out.Field("core", model.core);
  out.Field("device_bytes", model.device_bytes);
  out.Field("system_bytes", model.system_bytes);
}

static void WriteFields(JsonWriter& out, const RuntimeUse& use) {
  out.Field("executions", use.executions);
  out.Field("execution_errors", use.execution_errors);
  out.Field("execution_device", use.execution_device);
  out.Field("latencies", use.latencies);
  out.Field("memory_categories", use.memory_categories);
  out.Field("models", use.models);
}

static void WriteFields(JsonWriter& out, const CpuShare& share) {
  out.Field("user", share.user);
  out.Field("system", share.system);
}

static void WriteFields(JsonWriter& out, const CpuTime& cpu) {
  out.Field("user", cpu.user_seconds);
  out.Field("system", cpu.system_seconds);
}

static void WriteFields(JsonWriter& out, const Process& process) {
  out.Field("pid", process.pid);
  WriteFields(out, process.who);
  out.Field("script", process.script);
  out.Field("user", process.user);
  out.Field("cpu_seconds", process.cpu);
  out.Field("cpu_ratio", process.cpu_ratio);
  out.Field("resident_bytes", process.resident_bytes);
  out.Field("devices", process.devices);
  out.Field("application", process.application);
  out.Field("cpu_share", process.cpu_share);
  out.Field("members", process.members);
  WriteFields(out, process.runtime);
}

static void WriteFields(JsonWriter& out, const ProcessGroup& group) {
  out.Field("pid", group.pid);
  WriteFields(out, group.who);
  out.Field("alive", group.alive);
  out.Field("cpu_seconds", group.cpu);
  out.Field("devices", group.devices);
  WriteFields(out, group.runtime);
}

static void WriteFields(JsonWriter& out, const Host& host) {
  out.Field("hostname", host.hostname);
  out.Field("os", host.os);
  out.Field("model", host.model);
  out.Field("cpus", host.cpus);
  out.Field("cpu_seconds", host.cpu_seconds);
  out.Field("cpu_busy_ratio", host.cpu_busy_ratio);
  out.Field("cpu_frequency_hertz", host.cpu_frequency_hertz);
  out.Field("temperatures_celsius", host.temperatures_celsius);
  out.Field("memory_total_bytes", host.memory_total_bytes);
  out.Field("memory_available_bytes", host.memory_available_bytes);
  out.Field("memory_available_estimated", host.memory_available_estimated);
  out.Field("swap_total_bytes", host.swap_total_bytes);
  out.Field("swap_used_bytes", host.swap_used_bytes);
  out.Field("pressure_seconds", host.pressure_seconds);
  out.Field("dram_transferred_bytes", host.dram_transferred_bytes);
  out.Field("cpu_energy_joules", host.cpu_energy_joules);
  out.Field("dram_energy_joules", host.dram_energy_joules);
  out.Field("package_energy_joules", host.package_energy_joules);
  out.Field("dram_transfers_per_second", host.dram_transfers_per_second);
  out.Field("thermal_pressure", host.thermal_pressure);
  out.Field("memory_pressure_level", host.memory_pressure_level);
}

static void WriteFields(JsonWriter& out, const Source& source) {
  out.Field("source", source.name);
  out.Field("device", source.device);
  out.Field("state", Name(source.state));
  out.Field("detail", source.detail);
  out.Field("cure", source.cure);
}

static void WriteFields(JsonWriter& out, const ProbeState& probe) {
  out.Field("probe", probe.name);
  out.Field("present", probe.present);
  out.Field("up", probe.up);
  out.Field("duration_seconds", absl::ToDoubleSeconds(probe.duration));
  out.Field("errors", probe.errors);
  out.Field("lost_events", probe.lost_events);
  out.Field("starting", probe.starting);
  out.Field("sources", probe.sources);
}

static void WriteFields(JsonWriter& out, const Snapshot& snapshot) {
  out.Field("version", kSnapshotVersion);
  out.Field("time", FormatTimestamp(snapshot.time));
  out.Field("accelstat_version", snapshot.accelstat_version);
  out.Field("host", snapshot.host);
  out.Field("devices", snapshot.devices);
  out.Field("processes", snapshot.processes);
  out.Field("groups", snapshot.groups);
  out.Field("processes_unreadable", snapshot.processes_unreadable);
  out.Field("probes", snapshot.probes);
}

std::string ToJson(const Snapshot& snapshot) { return JsonWriter::Write(snapshot) + "\n"; }

std::string FormatTimestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

}  // namespace accelstat
