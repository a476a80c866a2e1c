#include "metrics/registry.h"

#include <cmath>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "metrics/catalog.h"
#include "prometheus/text_serializer.h"

namespace accelstat {
namespace {

class Families {
 public:
  Families() {
    for (const MetricInfo& info : Catalog()) {
      prometheus::MetricFamily& family = families_.emplace_back();
      family.name = info.name;
      family.help = info.help;
      family.type = info.type == MetricType::kCounter ? prometheus::MetricType::Counter
                                                      : prometheus::MetricType::Gauge;
      label_names_.push_back(absl::StrSplit(
          absl::StrReplaceAll(info.labels, {{"who", kProcessLabels}}), ", ", absl::SkipEmpty()));
    }
  }

  // `labels` are the values of the catalog's labels in order, with `group` in the place of `who`.
  // Empty labels and unknown values are left out.
  void Add(MetricId id, std::optional<double> value,
           std::initializer_list<std::string_view> labels = {},
           const ProcessGroup* group = nullptr) {
    if (!value || !std::isfinite(*value)) return;
    prometheus::ClientMetric& metric = families_[id.index()].metric.emplace_back();
    metric.counter.value = *value;
    metric.gauge.value = *value;
    size_t next = 0;
    const auto add_label = [&](std::string_view text) {
      const std::string& name = label_names_[id.index()].at(next++);
      if (!text.empty()) metric.label.push_back({name, std::string(text)});
    };
    for (const std::string_view label : labels) add_label(label);
    if (group != nullptr) {
      add_label(group->labels.process);
      add_label(group->labels.kubernetes_namespace);
      add_label(group->labels.pod);
      add_label(group->labels.container);
      add_label(group->labels.tag);
      add_label(group->pid ? absl::StrCat(*group->pid) : "");
    }
  }

  std::vector<prometheus::MetricFamily> Finish() && {
    std::erase_if(families_, [](const auto& family) { return family.metric.empty(); });
    return std::move(families_);
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
  std::vector<std::vector<std::string>> label_names_;
};

std::string Core(const EngineId& id) { return id.core ? absl::StrCat(*id.core) : ""; }

std::optional<double> Total(const std::optional<CounterValue>& tally) {
  if (!tally) return std::nullopt;
  return tally->total;
}

// `labels` is the device's name, or nothing for the host.
template <typename Struct, typename... Labels>
void AddGauges(const Struct& gauges, Families& out, const Labels&... labels) {
  ForEachGauge<Struct>([&](const MetricInfo& metric, auto member) {
    if constexpr (requires { (gauges.*member).begin(); }) {
      for (const auto& [key, value] : gauges.*member)
        out.Add(MetricId(metric), value, {labels..., key});
    } else {
      out.Add(MetricId(metric), gauges.*member, {labels...});
    }
  });
}

void AddActivity(const Device& device, Families& out) {
  const std::string& name = device.name;
  for (const auto& [direction, bytes] : device.transferred_bytes) {
    out.Add("accel_transferred_bytes_total", bytes.total, {name, direction});
  }
  for (const auto& [result, runs] : device.executions) {
    out.Add("accel_device_executions_total", runs.total, {name, result});
  }
  for (const Latency& latency : device.latencies) {
    out.Add("accel_device_execution_latency_percentile_seconds", latency.seconds,
            {name, latency.scope, latency.percentile});
  }
  out.Add("accel_interrupts_total", Total(device.interrupts), {name});
}

void AddDevice(const Device& device, Families& out) {
  const std::string& name = device.name;
  AddActivity(device, out);
  AddGauges<DeviceGauges>(device, out, name);
  out.Add("accel_device_info", 1,
          {name, device.kind, device.vendor, device.model, device.driver, device.bus_id});
  out.Add("accel_device_present", 1, {name});
  out.Add("accel_device_utilization_ratio", device.utilization_ratio, {name});
  if (IsLoadIncomplete(device)) out.Add("accel_device_busy_incomplete", 1, {name});
  for (const Engine& engine : device.engines) {
    const std::string core = Core(engine.id);
    out.Add("accel_engine_info", 1, {name, engine.id.name, core, Name(engine.basis)});
    out.Add("accel_engine_busy_seconds_total", engine.busy_seconds, {name, engine.id.name, core});
    out.Add("accel_engine_flops_total", Total(engine.flops), {name, engine.id.name, core});
  }
  for (const Awake& awake : device.awake) {
    out.Add("accel_awake_seconds_total", awake.seconds, {name, awake.part});
  }
  for (const Memory& memory : device.memory) {
    const std::string_view location = Name(memory.location);
    if (memory.used_bytes) out.Add("accel_memory_info", 1, {name, location, Name(memory.basis)});
    out.Add("accel_memory_used_bytes", memory.used_bytes, {name, location});
    out.Add("accel_memory_total_bytes", memory.total_bytes, {name, location});
  }
  out.Add("accel_energy_joules_total", device.energy_joules, {name});
  out.Add("accel_power_watts", device.power_watts, {name});
  for (const Clock& clock : device.clocks) {
    out.Add("accel_frequency_hertz", clock.hertz, {name, clock.name});
    out.Add("accel_frequency_max_hertz", clock.max_hertz, {name, clock.name});
    out.Add("accel_frequency_limit_hertz", clock.limit_hertz, {name, clock.name});
    out.Add("accel_frequency_requested_hertz", clock.requested_hertz, {name, clock.name});
  }
  for (const auto& [type, count] : device.hardware_errors) {
    out.Add("accel_hardware_errors_total", count, {name, type});
  }
}

void AddRuntime(const ProcessGroup& group, Families& out) {
  const RuntimeUse& runtime = group.runtime;
  for (const auto& [result, runs] : runtime.executions) {
    out.Add("accel_executions_total", runs.total, {result, runtime.execution_device}, &group);
  }
  for (const auto& [type, errors] : runtime.execution_errors) {
    out.Add("accel_execution_errors_total", errors.total, {type}, &group);
  }
  for (const Latency& latency : runtime.latencies) {
    out.Add("accel_execution_latency_percentile_seconds", latency.seconds,
            {latency.scope, latency.percentile}, &group);
  }
  for (const MemoryCategory& part : runtime.memory_categories) {
    out.Add("accel_process_memory_category_bytes", part.bytes, {Name(part.location), part.category},
            &group);
  }
}

void AddForeign(const ForeignMetrics& foreign, std::vector<prometheus::MetricFamily>& families) {
  for (const auto& [name, given] : foreign) {
    if (given.series.empty()) continue;
    prometheus::MetricFamily& family = families.emplace_back();
    family.name = name;
    family.help = given.help;
    family.type = given.counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    for (const auto& [labels, value] : given.series) {
      prometheus::ClientMetric& metric = family.metric.emplace_back();
      metric.counter.value = metric.gauge.value = value;
      for (const auto& [label, text] : labels) metric.label.push_back({label, text});
    }
  }
}

void AddGroup(const ProcessGroup& group, Families& out) {
  AddRuntime(group, out);
  if (group.cpu) {
    out.Add("accel_process_cpu_seconds_total", group.cpu->user_seconds, {"user"}, &group);
    out.Add("accel_process_cpu_seconds_total", group.cpu->system_seconds, {"system"}, &group);
  }
  for (const auto& [device, doubt] : group.busy_unknown) {
    out.Add("accel_process_busy_unknown", 1, {device, Name(doubt)}, &group);
  }
  for (const DeviceUse& use : group.devices) {
    for (const EngineUse& engine : use.engines) {
      out.Add("accel_process_busy_seconds_total", engine.busy_seconds,
              {use.device, engine.id.name, Core(engine.id)}, &group);
    }
    out.Add("accel_process_energy_joules_total", Total(use.energy_joules), {use.device}, &group);
    if (!group.alive) continue;
    out.Add("accel_process_attached", use.attached ? 1 : 0, {use.device}, &group);
    out.Add("accel_models_loaded", use.models_loaded, {use.device}, &group);
    for (const auto& [location, bytes] : BytesByLocation(use.memory)) {
      out.Add("accel_process_memory_bytes", bytes, {use.device, Name(location)}, &group);
    }
  }
}

void AddHost(const Host& host, Families& out) {
  if (!host.os.empty()) out.Add("accel_host_info", 1, {host.hostname, host.os, host.model});
  AddGauges<HostGauges>(host, out);
  for (const auto& [mode, seconds] : host.cpu_seconds) {
    out.Add("accel_host_cpu_seconds_total", seconds, {mode});
  }
  for (const auto& [resource, seconds] : host.pressure_seconds) {
    out.Add("accel_host_pressure_seconds_total", seconds, {resource});
  }
  for (const auto& [direction, bytes] : host.dram_transferred_bytes) {
    out.Add("accel_host_dram_transferred_bytes_total", bytes.total, {direction});
  }
  out.Add("accel_host_cpu_energy_joules_total", Total(host.cpu_energy_joules));
  out.Add("accel_host_dram_energy_joules_total", Total(host.dram_energy_joules));
  out.Add("accel_host_package_energy_joules_total", Total(host.package_energy_joules));
}

}  // namespace

std::vector<prometheus::MetricFamily> Registry::Collect() const {
  Families out;
  for (const Device& device : snapshot_->devices) AddDevice(device, out);
  for (const std::string& name : snapshot_->missing_devices) {
    out.Add("accel_device_present", 0, {name});
  }
  for (const ProcessGroup& group : snapshot_->groups) AddGroup(group, out);
  out.Add("accel_process_groups_overflow", snapshot_->groups_overflow);
  out.Add("accel_processes_unreadable", snapshot_->processes_unreadable);
  if (snapshot_->host) AddHost(*snapshot_->host, out);
  for (const ProbeState& probe : snapshot_->probes) {
    if (!probe.present) continue;
    out.Add("accel_probe_up", probe.up ? 1 : 0, {probe.name});
    out.Add("accel_probe_duration_seconds", absl::ToDoubleSeconds(probe.duration), {probe.name});
    out.Add("accel_probe_errors_total", probe.errors, {probe.name});
    out.Add("accel_probe_lost_events_total", probe.lost_events, {probe.name});
  }
  out.Add("accel_build_info", 1, {snapshot_->accelstat_version});
  std::vector<prometheus::MetricFamily> families = std::move(out).Finish();
  if (snapshot_->foreign) AddForeign(*snapshot_->foreign, families);
  return families;
}

std::string Registry::Text() const { return prometheus::TextSerializer().Serialize(Collect()); }

}  // namespace accelstat
