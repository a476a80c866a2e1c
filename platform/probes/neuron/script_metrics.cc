#include "platform/probes/neuron/script_metrics.h"

#include <algorithm>
#include <initializer_list>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/probes/neuron/chips.h"

namespace accelstat::neuron {
namespace {

constexpr char kUtilization[] = "neuroncore_utilization_ratio";

constexpr std::pair<const char*, const char*> kInstanceLabels[] = {
    {"instance_name", "instance_name"}, {"instance_id", "instance_id"},
    {"instance_type", "instance_type"}, {"availability_zone", "instance_availability_zone"},
    {"region", "instance_region"},      {"subnet_id", "subnet_id"}};

ForeignFamily::Labels InstanceLabels(std::map<std::string, std::string> instance) {
  ForeignFamily::Labels labels;
  for (const auto& [label, key] : kInstanceLabels) labels[label] = instance[key];
  if (instance.contains("ultraserver_id")) labels["ultraserver_id"] = instance["ultraserver_id"];
  return labels;
}

void AddAll(const NumberMap& more, NumberMap& sum) {
  for (const auto& [key, amount] : more) {
    if (sum.size() < kMaxNumbers || sum.contains(key)) sum[key] += amount;
  }
}

double SumRatio(const NumberMap& percent, std::initializer_list<const char*> modes) {
  double sum = 0;
  for (const char* mode : modes) sum += percent.contains(mode) ? percent.at(mode) : 0;
  return std::min(sum, 100.0) / 100;
}

// Falls back to the index, because tools 1.x report no tag.
std::string TagOf(const Application& app) {
  return app.tag.empty() && app.index ? absl::StrCat(*app.index) : app.tag;
}

}  // namespace

double& ScriptMetrics::Series(const std::string& family, Labels labels) {
  const auto [entry, is_new] = metrics_.try_emplace(family);
  if (is_new) {
    entry->second.help = "As in AWS's exporter for Neuron.";
    entry->second.counter = family.ends_with("_total");
  }
  labels.insert(instance_.begin(), instance_.end());
  return entry->second.series[labels];
}

// Applications that share a tag are summed. AWS's script keeps only the last of them.
void ScriptMetrics::AddGauges(const Application& app, const std::string& tag) {
  const Labels::value_type runtime{"runtime_tag", tag};
  if (app.counters) {
    for (const auto& [number, core] : app.counters->cores) {
      double& ratio = Series(kUtilization, {runtime, {"neuroncore", absl::StrCat(number)}});
      ratio = std::min(ratio + core.percent / 100, 1.0);
    }
  }
  for (const char* mode : {"user", "system"}) {
    if (!app.cpu) break;
    Series("neuron_runtime_vcpu_usage_ratio", {runtime, {"usage_type", mode}}) +=
        app.cpu->percent.at(mode) / 100;
  }
  if (!app.memory) return;
  for (const auto& [location, bytes] :
       {std::pair("host", app.memory->host_bytes), {"neuron_device", app.memory->device_bytes}}) {
    if (!bytes) continue;
    Series("neuron_runtime_memory_used_bytes", {runtime, {"memory_location", location}}) +=
        static_cast<double>(*bytes);
  }
  for (const auto& [core, parts] : app.memory->core_categories) {
    for (const char* part :
         {"constants", "model_code", "model_shared_scratchpad", "runtime_memory", "tensors"}) {
      if (!parts.contains(part)) continue;
      Series(absl::StrCat("neuroncore_memory_usage_", part),
             {runtime, {"neuroncore", absl::StrCat(core)}, {"memory_location", "None"}}) +=
          parts.at(part);
    }
  }
}

void ScriptMetrics::AddApplications(const MonitorLine& line, Instant now) {
  std::map<std::string, NumberMap> worst_latencies;  // Has every tag of this line.
  std::set<std::string> with_executions;
  for (const Application& app : line.applications) {
    const std::string name = TagOf(app);
    AddGauges(app, name);
    NumberMap& worst = worst_latencies[name];
    Tag& tag = tags_[name];
    tag.seen = now;
    if (!app.executions) continue;
    with_executions.insert(name);
    AddAll(app.executions->results, tag.results);
    AddAll(app.executions->errors, tag.errors);
    if (!app.executions->latency_seconds.contains("total")) continue;
    for (const auto& [percentile, seconds] : app.executions->latency_seconds.at("total")) {
      worst[percentile] = std::max(worst[percentile], seconds);
    }
  }
  for (const auto& [name, worst] : worst_latencies) {
    Tag& tag = tags_[name];
    if (!worst.empty()) tag.latency_seconds = worst;
    const auto add = [&, &text = name](const char* family, const char* label,
                                       const NumberMap& figures) {
      for (const auto& [key, value] : figures)
        Series(family, {{"runtime_tag", text}, {label, key}}) = value;
    };
    add("execution_status_total", "status_type", tag.results);
    add("execution_errors_total", "error_type", tag.errors);
    if (!with_executions.contains(name)) continue;
    add("execution_latency_seconds", "percentile", tag.latency_seconds);
  }
  std::erase_if(tags_, [&](const auto& entry) { return now - entry.second.seen > kRetention; });
}

void ScriptMetrics::AddSystem(const MonitorTotals& totals) {
  const MonitorLine& line = *totals.line;
  Series("instance_info") = 1;
  for (const auto& [device, counts] : totals.ecc) {
    for (const auto& [type, count] : counts) {
      Series("hardware_ecc_events_total",
             {{"neuron_device_index", absl::StrCat(device)}, {"event_type", type}}) = count.total;
    }
  }
  if (const std::optional<CpuUse>& cpu = line.system_cpu) {
    if (cpu->cpus > 0) Series("system_vcpu_count") = cpu->cpus;
    Series("system_vcpu_usage_ratio", {{"usage_type", "user"}}) =
        SumRatio(cpu->percent, {"user", "nice"});
    Series("system_vcpu_usage_ratio", {{"usage_type", "system"}}) =
        SumRatio(cpu->percent, {"system", "io_wait", "irq", "soft_irq"});
  }
  for (const char* key :
       {"memory_total_bytes", "memory_used_bytes", "swap_total_bytes", "swap_used_bytes"}) {
    if (line.system_memory.contains(key))
      Series(absl::StrCat("system_", key)) = line.system_memory.at(key);
  }
}

void ScriptMetrics::AddHardware(const Hardware& hardware, bool idle) {
  Labels labels = {{"neuron_device_count", absl::StrCat(hardware.devices)},
                   {"neuroncore_per_device_count", absl::StrCat(hardware.cores_per_device)}};
  const Chip* const chip = FindChip(instance_["instance_type"]);
  if (hardware.memory_bytes || chip != nullptr) {
    labels["neuron_device_memory_size"] =
        absl::StrCat(hardware.memory_bytes ? *hardware.memory_bytes : chip->MemoryBytes());
  }
  Series("neuron_hardware_info", labels) = 1;
  for (int core = 0; idle && core < hardware.devices * hardware.cores_per_device; ++core) {
    Series(kUtilization, {{"runtime_tag", ""}, {"neuroncore", absl::StrCat(core)}}) = 0;
  }
}

std::shared_ptr<const ForeignMetrics> ScriptMetrics::Add(const MonitorTotals& totals, Instant now) {
  const MonitorLine& line = *totals.line;
  if (instance_["instance_id"].empty()) instance_ = InstanceLabels(line.instance);
  if (with_applications_) AddApplications(line, now);
  AddSystem(totals);
  const bool idle = line.applications.empty() && !line.CannotOpenDevices();
  if (totals.hardware) AddHardware(*totals.hardware, with_applications_ && idle);
  return std::make_shared<const ForeignMetrics>(std::exchange(metrics_, {}));
}

}  // namespace accelstat::neuron
