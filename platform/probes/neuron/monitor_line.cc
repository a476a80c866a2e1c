#include "platform/probes/neuron/monitor_line.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "platform/probes/neuron/json_value.h"
#include "util/text.h"

namespace accelstat::neuron {
namespace {

constexpr double kMaxPeriod = 24 * 3600;

LoadedModel ParseModel(const Json& json) {
  LoadedModel model{json["model_id"].NumberUpTo<int64_t>(kMaxBytes), json["name"].Text()};
  for (const auto& [name, subgraph] : json["subgraphs"].Fields()) {
    const Json bytes = subgraph["memory_used_bytes"];
    model.subgraphs.push_back({subgraph["neuron_device_index"].NumberUpTo<int>(kMaxDevices - 1),
                               subgraph["neuroncore_index"].NumberUpTo<int>(kMaxCoresPerDevice - 1),
                               bytes["neuron_device"].Bytes(), bytes["host"].Bytes()});
  }
  // Old tools also give the subgraphs' sum here, so use it only if there are no subgraphs.
  if (model.subgraphs.empty()) {
    const Json bytes = json["memory_used_bytes"];
    model.subgraphs.push_back(
        {.device_bytes = bytes["neuron_device"].Bytes(), .host_bytes = bytes["host"].Bytes()});
  }
  return model;
}

MemoryUse ParseMemory(const Json& group) {
  const Json bytes = group["neuron_runtime_used_bytes"];
  MemoryUse use{bytes["host"].Bytes(), bytes["neuron_device"].Bytes(),
                bytes["usage_breakdown"]["host"].Numbers(kMaxBytes)};
  for (const auto& [core, parts] :
       bytes["usage_breakdown"]["neuroncore_memory_usage"].NumberedFields()) {
    use.core_categories[core] = parts.Numbers(kMaxBytes);
  }
  for (const Json& model : group["loaded_models"].Items()) {
    if (model.IsObject()) use.models.push_back(ParseModel(model));
  }
  return use;
}

std::map<int, ProcessLabels> ParsePods(const Json& by_number) {
  std::map<int, ProcessLabels> pods;
  for (const auto& [number, pod] : by_number.NumberedFields()) {
    const std::vector<Json> containers = pod["container_name"].Items();
    ProcessLabels labels{.kubernetes_namespace = pod["namespace"].Text(),
                         .pod = pod["pod_name"].Text(),
                         .container = containers.size() == 1 ? containers.front().Text() : ""};
    if (!labels.pod.empty()) pods[number] = std::move(labels);
  }
  return pods;
}

class LineParser {
 public:
  explicit LineParser(double default_period) : default_period_(default_period) {}

  MonitorLine Parse(const Json& root) && {
    std::set<std::tuple<int, std::string, std::string, std::optional<int>>> seen;
    for (const Json& json : root["neuron_runtime_data"].Items()) {
      if (!json.IsObject()) continue;
      Application app = ParseApplication(json);
      // Without a pid or an address, two entries with the same tag may be different applications.
      const bool identified = app.pid > 0 || !app.address.empty() || app.index;
      if (seen.emplace(app.pid, app.tag, app.address, app.index).second || !identified) {
        if (app.counters) line_.period = std::max(line_.period, app.counters->period);
        line_.applications.push_back(std::move(app));
      }
    }
    ParseSystem(root["system_data"]);
    ParseHardware(ValidGroup(root["neuron_hardware_info"], "neuron_hardware_info"));
    // Fields that the metadata service did not provide are empty, but the others are still valid.
    for (const auto& [key, value] : root.FieldOr("instance_info", "instance_data").Fields()) {
      if (line_.instance.size() < kMaxNumbers) line_.instance[std::string(key)] = value.Text();
    }
    const Json pods = ValidGroup(root["neuron_k8s_info"], "neuron_k8s_info");
    line_.pods_by_core = ParsePods(pods["neuroncores_k8s_info"]);
    line_.pods_by_device = ParsePods(pods["neurondevices_k8s_info"]);
    if (line_.period == 0) line_.period = shortest_period_.value_or(default_period_);
    return std::move(line_);
  }

 private:
  // Returns `json` if it is an object without an error. Otherwise returns a missing value.
  Json ValidGroup(const Json& json, const std::string& name) {
    const std::string error = json["error"].Text();
    if (!error.empty()) line_.errors.emplace(name, error);
    return json.IsObject() && error.empty() ? json : Json();
  }

  double Period(const Json& group) {
    const double period = group["period"].NumberUpTo(kMaxPeriod).value_or(0);
    if (period == 0) return default_period_;
    shortest_period_ = std::min(shortest_period_.value_or(period), period);
    return period;
  }

  std::optional<CoreCounters> ParseCounters(const Json& group) {
    if (group.IsMissing()) return std::nullopt;
    CoreCounters counters{Period(group)};
    const auto cores = group["neuroncores_in_use"].NumberedFields();
    counters.cores.reserve(cores.size());
    for (const auto& [core, json] : cores) {
      // Clock skew can make a fully busy core read slightly above 100%.
      const std::optional<double> percent = json["neuroncore_utilization"].NumberUpTo(200);
      if (!percent) {
        line_.errors.emplace("neuroncore_counters",
                             absl::StrCat("core ", core, " has no percentage"));
        return std::nullopt;
      }
      counters.cores.push_back(
          {core, {*percent, json.FieldOr("effective_flops", "flops").NumberUpTo(kMaxAmount)}});
    }
    return counters;
  }

  std::optional<ExecutionStats> ParseExecutions(const Json& group) {
    if (group.IsMissing()) return std::nullopt;
    ExecutionStats stats{Period(group),
                         group.FieldOr("execution_summary", "inference_summary").Numbers(),
                         group["error_summary"].Numbers()};
    for (const char* scope : {"total", "device"}) {
      NumberMap seconds =
          group["latency_stats"][absl::StrCat(scope, "_latency")].Numbers(kMaxPeriod);
      if (!seconds.empty()) stats.latency_seconds[scope] = std::move(seconds);
    }
    return stats;
  }

  std::optional<CpuUse> ParseCpu(const Json& group, std::string_view key) {
    CpuUse use{.percent = group[key].Numbers(200),
               .cpus = static_cast<int>(group["usage_data"].Fields().size())};
    if (!use.percent.contains("user") || !use.percent.contains("system")) return std::nullopt;
    use.period = Period(group);
    return use;
  }

  void ParseEcc(const Json& group) {
    Period(group);
    for (const Json& device : group["neuron_devices"].Items()) {
      const std::optional<int> number =
          device["neuron_device_index"].NumberUpTo<int>(kMaxDevices - 1);
      NumberMap counts = device.Numbers();
      std::erase_if(
          counts, [](const auto& count) { return count.first.find("_ecc_") == std::string::npos; });
      if (number) line_.ecc.emplace(*number, std::move(counts));
    }
  }

  Application ParseApplication(const Json& json) {
    Application app{json["pid"].NumberUpTo<int>(INT32_MAX).value_or(0),
                    json["neuron_runtime_tag"].Text(), json["address"].Text(),
                    json["neuron_runtime_index"].NumberUpTo<int>(kMaxCore)};
    const Json report = ValidGroup(json, "neuron_runtime_data")["report"];
    const auto group = [&](const std::string& name) { return ValidGroup(report[name], name); };
    app.counters = ParseCounters(group("neuroncore_counters"));
    app.executions = ParseExecutions(
        ValidGroup(report.FieldOr("execution_stats", "inference_stats"), "execution_stats"));
    if (const Json memory = group("memory_used"); !memory.IsMissing())
      app.memory = ParseMemory(memory);
    app.cpu = ParseCpu(group("neuron_runtime_vcpu_usage"), "vcpu_usage");
    ParseEcc(group("hw_counters"));
    return app;
  }

  void ParseSystem(const Json& system) {
    ParseEcc(ValidGroup(system["neuron_hw_counters"], "neuron_hw_counters"));
    line_.system_cpu = ParseCpu(ValidGroup(system["vcpu_usage"], "vcpu_usage"), "average_usage");
    const Json memory = ValidGroup(system["memory_info"], "memory_info");
    Period(memory);
    line_.system_memory = memory.Numbers();
  }

  void ParseHardware(const Json& group) {
    const Hardware hardware{
        group["neuron_device_type"].Text(),
        group["neuron_device_count"].NumberUpTo<int>(kMaxDevices).value_or(0),
        group["neuroncore_per_device_count"].NumberUpTo<int>(kMaxCoresPerDevice).value_or(0),
        group["neuron_device_memory_size"].Bytes()};
    if (hardware.devices > 0 && hardware.cores_per_device > 0) line_.hardware = hardware;
  }

  const double default_period_;
  std::optional<double> shortest_period_;
  MonitorLine line_;
};

// Replaces each invalid byte with the JSON for `\xNN`, so that one bad name does not lose the line.
std::string EscapeInvalidUtf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::optional<CodePoint> point = DecodeUtf8(text);
    valid += point ? std::string(text.substr(0, point->bytes))
                   : absl::StrFormat("\\\\x%02x", static_cast<unsigned char>(text[0]));
    text.remove_prefix(point ? point->bytes : 1);
  }
  return valid;
}

}  // namespace

absl::StatusOr<MonitorLine> ParseMonitorLine(std::string_view text, double default_period) {
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  simdjson::dom::parser parser;
  simdjson::dom::element element;
  simdjson::error_code error = parser.parse(text.data(), text.size()).get(element);
  if (error == simdjson::UTF8_ERROR) error = parser.parse(EscapeInvalidUtf8(text)).get(element);
  if (error != simdjson::SUCCESS) return absl::DataLossError("invalid or truncated JSON");

  const Json root(element);
  const Json applications = root["neuron_runtime_data"];
  // Reject unrelated JSON, which would otherwise look like an idle node.
  if (!applications.IsArray() &&
      !(applications.IsMissing() &&
        (root["system_data"].IsObject() || root["neuron_hardware_info"].IsObject()))) {
    return absl::DataLossError("not a neuron-monitor report");
  }
  return LineParser(default_period).Parse(root);
}

}  // namespace accelstat::neuron
