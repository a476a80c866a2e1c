// Takes the snapshots of a run or a recording, and makes the report on it.
#pragma once

#include <optional>
#include <string>

#include "exporter/analysis/expectation.h"
#include "exporter/analysis/observation.h"
#include "exporter/analysis/timeline.h"
#include "exporter/report/report.h"

namespace accelstat {

// What is known of a command without any sample.
struct CommandFacts {
  CommandReport command;  // What it lacks is taken from the samples.
  double wall_seconds = 0;
  double interval_seconds = 0;
  std::optional<Expectation> expectation;
};

class ReportBuilder {
 public:
  explicit ReportBuilder(bool has_command) : seen_(has_command), timeline_(has_command) {}

  void Add(const Snapshot& snapshot, Step step);

  const Observation& seen() const { return seen_; }

  // Whether a source that reports once a second could still change the verdict.
  bool AwaitsSlowSource() const;

  Report OnCommand(const CommandFacts& facts) const;
  Report OnRecording() const;

 private:
  Report Begin() const;

  Observation seen_;
  Timeline timeline_;
  std::vector<std::string> device_order_;
  std::optional<absl::Time> start_;
  double baseline_seconds_ = 0;
};

}  // namespace accelstat
