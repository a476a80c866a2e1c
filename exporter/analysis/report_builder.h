// Builds the report from the snapshots of a run or a recording.
#pragma once

#include <optional>

#include "exporter/analysis/expectation.h"
#include "exporter/analysis/observation.h"
#include "exporter/analysis/timeline.h"
#include "exporter/report/report.h"

namespace accelstat {

// The facts about a command that do not come from samples.
struct CommandFacts {
  CommandReport command;  // Missing fields are filled in from the samples.
  double wall_seconds = 0;
  double interval_seconds = 0;
  std::optional<Expectation> expectation;
};

class ReportBuilder {
 public:
  explicit ReportBuilder(bool has_command) : observation_(has_command), timeline_(has_command) {}

  void Add(const Snapshot& snapshot, Step step);

  const Observation& observation() const { return observation_; }

  // Returns for how long after the command's exit a late source may still report its work.
  double SettleSeconds(double interval_seconds) const;

  Report BuildForCommand(const CommandFacts& facts) const;
  Report BuildForRecording() const;

 private:
  Report BaseReport() const;

  Observation observation_;
  Timeline timeline_;
  std::optional<absl::Time> start_;
  double baseline_seconds_ = 0;
};

}  // namespace accelstat
