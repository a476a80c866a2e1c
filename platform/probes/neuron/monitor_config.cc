#include "platform/probes/neuron/monitor_config.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "util/json_writer.h"

namespace accelstat::neuron {
namespace {

using Metric = std::map<std::string, std::string>;  // {"type": NAME}

struct Runtime {
  std::string address;
  std::string tag_filter;
  std::vector<Metric> metrics;

  friend void Fields(JsonWriter& out, const Runtime& runtime) {
    out.Field("address", runtime.address);
    out.Field("tag_filter", runtime.tag_filter);
    out.Field("metrics", runtime.metrics);
  }
};

struct Config {
  std::string period;
  std::vector<Runtime> runtimes;
  std::vector<Metric> system_metrics;

  friend void Fields(JsonWriter& out, const Config& config) {
    out.Field("period", config.period);
    out.Field("neuron_runtimes", config.runtimes);
    out.Field("system_metrics", config.system_metrics);
  }
};

}  // namespace

std::string MonitorConfig(Generation generation, int period_seconds,
                          const std::vector<std::string>& daemons) {
  const auto metric = [](const char* type) { return Metric{{"type", type}}; };
  Config config{.period = absl::StrCat(period_seconds, "s"),
                .system_metrics = {metric("vcpu_usage"), metric("memory_info")}};
  std::vector<Metric> metrics = {
      metric("neuroncore_counters"), metric("memory_used"), metric("neuron_runtime_vcpu_usage"),
      metric(generation == Generation::kCurrent ? "execution_stats" : "inference_stats")};
  if (generation == Generation::kTools1) {
    metrics.push_back(metric("hw_counters"));
  } else {
    config.system_metrics.push_back(metric("neuron_hw_counters"));
  }
  // Daemons come first, because tools 1.x identify each daemon by its index in this list.
  for (const std::string& address : daemons) config.runtimes.push_back({address, "", metrics});
  if (generation != Generation::kTools1) config.runtimes.push_back({"", ".*", metrics});
  return JsonWriter::Write(config) + "\n";
}

}  // namespace accelstat::neuron
