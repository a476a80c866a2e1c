// A running neuron-monitor, or its output on our standard input.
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
  // The program to start even where no hardware is found, or `-` for its output on standard input.
  std::string monitor;
  std::vector<std::string> daemons;  // The addresses of Runtime 1.x.
  bool script_metrics = false;       // Also give the metrics of AWS's Prometheus script,
  bool script_applications = true;   // with those of single applications.
};

struct MonitorView {
  MonitorTotals totals;
  std::shared_ptr<const ForeignMetrics> script_metrics;
  std::vector<std::string> daemons;  // In the order of the config.
  bool fresh = false;                // Otherwise the last line says nothing of the present.
  bool starting = false;
  uint64_t bad_lines = 0;
  std::vector<Source> sources;
};

// The daemons of Runtime 1.x to ask.
std::vector<std::string> FindDaemons(Os& os, const NeuronOptions& options);

class Monitor {
 public:
  // `program` is a path, or `-`.
  Monitor(std::shared_ptr<Os> os, std::string program, NeuronOptions options,
          absl::Duration interval);

  // The first call gives the monitor a moment to write its first line.
  MonitorView View();

 private:
  Tool Describe();
  absl::StatusOr<std::unique_ptr<Child>> Start(const std::optional<ToolRun>& last);
  absl::Status Take(std::string_view text, bool first_of_run);
  absl::Duration Period(const MonitorTotals& totals) const;
  Source DiagnoseRun(const ToolState& state, bool fresh, Instant now) const;

  const std::shared_ptr<Os> os_;
  const std::string program_;
  const bool piped_;
  const NeuronOptions options_;
  const absl::Duration interval_;
  const int period_seconds_;  // That of our config, or of a monitor that we have not started.
  bool waited_ = false;

  size_t attempt_ = 0;  // These two are the supervisor's thread's.
  ScriptMetrics script_;

  std::mutex mutex_;
  MonitorView view_;
  Supervisor supervisor_;  // Last, so that its thread ends first.
};

}  // namespace accelstat::neuron
