// Runs neuron-monitor, or reads its output from our standard input.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "platform/os/supervisor.h"
#include "platform/probes/neuron/monitor_totals.h"
#include "platform/probes/neuron/script_metrics.h"

namespace accelstat::neuron {

struct NeuronOptions {
  // The program to start even if no hardware is found, or `-` to read standard input.
  std::string monitor;
  std::vector<std::string> daemons;  // The addresses of Runtime 1.x daemons.
  bool script_metrics = false;       // Also export the metrics of AWS's Prometheus script.
  bool script_applications = true;   // Include that script's per-application metrics.
};

struct MonitorView {
  MonitorTotals totals;
  std::shared_ptr<const ForeignMetrics> script_metrics;
  std::vector<std::string> daemons;  // In the order of the config.
  bool fresh = false;                // False if the last line is stale.
  bool starting = false;
  absl::Duration period;  // Between two lines.
  uint64_t bad_lines = 0;
  std::vector<Source> sources;
};

class Monitor {
 public:
  // `program` is a path, or `-`.
  Monitor(std::shared_ptr<Os> os, std::string program, NeuronOptions options,
          absl::Duration interval);

  // Returns the current totals. The first call waits briefly for the monitor's first line.
  MonitorView View();

 private:
  Tool MakeTool();
  absl::StatusOr<std::unique_ptr<Child>> Start(const std::optional<ToolRun>& last);
  absl::Status HandleLine(std::string_view text, bool first_of_run);
  absl::Duration Period(const MonitorTotals& totals) const;
  Source DiagnoseRun(const ToolState& state, bool fresh, Instant now) const;

  const std::shared_ptr<Os> os_;
  const std::string program_;
  const bool piped_;
  const NeuronOptions options_;
  const absl::Duration interval_;
  const int period_seconds_;  // From our config, or the default if the output is piped in.
  bool waited_ = false;

  size_t attempt_ = 0;  // This and `script_` are used only on the supervisor's thread.
  ScriptMetrics script_;

  std::mutex mutex_;
  MonitorView view_;
  Supervisor supervisor_;  // Declared last, so that its thread stops first.
};

}  // namespace accelstat::neuron
