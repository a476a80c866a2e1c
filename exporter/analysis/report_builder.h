// Builds the report from the snapshots of a run or a recording.
#pragma once

#include <optional>

#include "exporter/analysis/executions.h"
#include "exporter/analysis/observation.h"
#include "exporter/analysis/phase_tracker.h"
#include "exporter/analysis/timeline.h"
#include "exporter/report/report.h"

namespace accelstat {

// The facts about a command that do not come from samples.
struct CommandFacts {
  CommandReport command;  // Missing fields are filled in from the samples.
  double wall_seconds = 0;
  double interval_seconds = 0;
};

class ReportBuilder {
 public:
  explicit ReportBuilder(bool has_command) : observation_(has_command), timeline_(has_command) {}

  void Add(const Snapshot& snapshot, Step step);

  const Observation& observation() const { return observation_; }
  PhaseTracker& phases() { return phases_; }

  // Returns for how long after the command's exit a late source may still report its work.
  double SettleSeconds(double interval_seconds) const;

  Report BuildForCommand(const CommandFacts& facts) const;
  Report BuildForRecording() const;

 private:
  Report BaseReport() const;
  void AddDeviceFacts(Report& report) const;

  Observation observation_;
  Timeline timeline_;
  PhaseTracker phases_;
  ExecutionTracker executions_;
  std::optional<Machine> machine_;
  std::optional<absl::Time> start_;
  double baseline_seconds_ = 0;
};

}  // namespace accelstat
