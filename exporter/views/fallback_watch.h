// Finds the processes that keep a CPU busy while they are known to run no model on an accelerator.
// The thresholds are those of the alert AccelWorkloadOnCPU, over seconds instead of minutes.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

struct ProcessWarning {
  std::string application;  // An ApplicationKey().
  std::string text;
};

// Not thread-safe.
class FallbackWatch {
 public:
  void Add(const Snapshot& snapshot);

  // As of the last snapshot. The process that uses the most CPU comes first.
  const std::vector<ProcessWarning>& warnings() const { return warnings_; }

 private:
  // A process's totals at one time.
  struct Mark {
    absl::Time time;
    double cpu_seconds = 0;
    double model_seconds = 0;
    double completed_runs = 0;
  };
  struct Watched {
    std::deque<Mark> marks;  // They cover the span over which CPU use is judged.
    absl::Time used_device_at = absl::InfinitePast();
  };

  static Mark MarkOf(const Process& process, absl::Time time);
  static std::optional<double> CpusWithoutDevice(const Mark& now, absl::Duration span,
                                                 Watched& watched);

  std::map<std::string, Watched> watched_;  // By ApplicationKey().
  std::vector<ProcessWarning> warnings_;
};

}  // namespace accelstat
