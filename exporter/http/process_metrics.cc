#include "exporter/http/process_metrics.h"

#include <sys/resource.h>

#include <ctime>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "platform/os/own_usage.h"
#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"

namespace accelstat {
namespace {

std::optional<double> OwnCpuSeconds() {
  timespec used{};
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0) return std::nullopt;
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(used));
}

std::optional<double> DescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

std::string ProcessMetricsText() {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const char* name, const char* help, MetricType type,
                       std::optional<double> value) {
    if (!value) return;
    prometheus::ClientMetric metric;
    (type == MetricType::Counter ? metric.counter.value : metric.gauge.value) = *value;
    families.push_back({name, help, type, {metric}});
  };
  const OwnUsage usage = ReadOwnUsage();
  add("process_cpu_seconds_total", "Total user and system CPU time spent in seconds.",
      MetricType::Counter, OwnCpuSeconds());
  add("process_max_fds", "Maximum number of open file descriptors.", MetricType::Gauge,
      DescriptorLimit());
  add("process_open_fds", "Number of open file descriptors.", MetricType::Gauge,
      usage.open_descriptors);
  add("process_resident_memory_bytes", "Resident memory size in bytes.", MetricType::Gauge,
      usage.resident_bytes);
  add("process_start_time_seconds", "Start time of the process since unix epoch in seconds.",
      MetricType::Gauge, usage.start_unix_seconds);
  add("process_virtual_memory_bytes", "Virtual memory size in bytes.", MetricType::Gauge,
      usage.virtual_bytes);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace accelstat
