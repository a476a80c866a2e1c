// Produces the metrics of AWS's neuron-monitor-prometheus.py, for existing dashboards and alerts.
// docs/neuron.md lists the differences.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "metrics/counter.h"
#include "metrics/snapshot.h"
#include "platform/probes/neuron/monitor_totals.h"

namespace accelstat::neuron {

class ScriptMetrics {
 public:
  // Without `applications`, all series that have a runtime_tag are left out.
  explicit ScriptMetrics(bool applications) : with_applications_(applications) {}

  // Returns the metrics after the last line of `totals`. Call once per line.
  std::shared_ptr<const ForeignMetrics> Add(const MonitorTotals& totals, Instant now);

 private:
  using Labels = ForeignFamily::Labels;
  struct Tag {
    NumberMap results;
    NumberMap errors;
    NumberMap latency_seconds;  // Kept until a line has new latencies.
    Instant seen;
  };

  // Returns the series of `family` with `labels` and the instance labels, creating it at 0.
  double& Series(const std::string& family, Labels labels = {});
  void AddGauges(const Application& app, const std::string& tag);
  void AddApplications(const MonitorLine& line, Instant now);
  void AddSystem(const MonitorTotals& totals);
  void AddHardware(const Hardware& hardware, bool idle);

  const bool with_applications_;
  Labels instance_;
  std::map<std::string, Tag> tags_;
  ForeignMetrics metrics_;  // The metrics being built for the current line.
};

}  // namespace accelstat::neuron
