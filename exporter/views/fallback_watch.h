// Finds the processes that keep a CPU busy while they are known to run no model on an accelerator.
// This is the rule of the alert AccelWorkloadOnCPU, over seconds instead of minutes.
#pragma once

#include <map>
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
    double executions = 0;
  };
  struct Watched {
    Mark last;
    Mark suspect_since;  // Equals `last` while there is no suspicion.
  };

  static Mark MarkOf(const Process& process, absl::Time time);
  static bool RanOnlyOnCpu(const Mark& before, const Mark& after);

  std::map<std::string, Watched> watched_;  // By ApplicationKey().
  std::vector<ProcessWarning> warnings_;
};

}  // namespace accelstat
