// The metrics of AWS's neuron-monitor-prometheus.py, for dashboards and alerts that use them.
// docs/neuron.md lists the differences.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "metrics/counter.h"
#include "metrics/snapshot.h"
#include "platform/probes/neuron/monitor_line.h"

namespace accelstat::neuron {

class ScriptMetrics {
 public:
  // Without `applications`, all series that have a runtime_tag are left out.
  explicit ScriptMetrics(bool applications) : with_applications_(applications) {}

  // Must get each line once. `hardware` is the last that any line gave.
  std::shared_ptr<const ForeignMetrics> Add(const MonitorLine& line,
                                            const std::optional<Hardware>& hardware, Instant now);

 private:
  using Labels = ForeignFamily::Labels;
  struct Tag {
    Figures results;
    Figures errors;
    Figures latency_seconds;  // Stands until there is a new one.
    Instant seen;
  };

  // The series of `family` with these labels and the instance's. New ones are 0.
  double& Series(const std::string& family, Labels labels = {});
  void AddGauges(const Application& app, const std::string& tag);
  void AddApplications(const MonitorLine& line, Instant now);
  void AddSystem(const MonitorLine& line);
  void AddHardware(const Hardware& hardware, bool idle);

  const bool with_applications_;
  Labels instance_;
  std::map<std::string, Tag> tags_;
  std::map<int, Figures> ecc_;
  ForeignMetrics metrics_;  // Of the line in hand.
};

}  // namespace accelstat::neuron
