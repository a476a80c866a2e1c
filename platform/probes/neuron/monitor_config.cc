#include "platform/probes/neuron/monitor_config.h"

#include "absl/strings/str_cat.h"
#include "util/json_writer.h"

namespace accelstat::neuron {
namespace {

struct Metric {
  std::string type;

  friend void Fields(JsonWriter& out, const Metric& metric) { out.Field("type", metric.type); }
};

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
  Config config{.period = absl::StrCat(period_seconds, "s"),
                .system_metrics = {{"vcpu_usage"}, {"memory_info"}}};
  std::vector<Metric> metrics = {
      {"neuroncore_counters"},
      {"memory_used"},
      {"neuron_runtime_vcpu_usage"},
      {generation == Generation::kCurrent ? "execution_stats" : "inference_stats"}};
  if (generation == Generation::kTools1) {
    metrics.push_back({"hw_counters"});
  } else {
    config.system_metrics.push_back({"neuron_hw_counters"});
  }
  // Daemons first: tools 1.x name each by its place in this list.
  for (const std::string& address : daemons) config.runtimes.push_back({address, "", metrics});
  if (generation != Generation::kTools1) config.runtimes.push_back({"", ".*", metrics});
  return JsonWriter::Write(config) + "\n";
}

}  // namespace accelstat::neuron
