// Counts the inferences of a run, and averages their latencies, where a device reports them.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "exporter/analysis/baselined_counter.h"
#include "exporter/report/report.h"
#include "metrics/snapshot.h"

namespace accelstat {

class ExecutionTracker {
 public:
  void Add(const Snapshot& snapshot, Step step);

  // Fills in the executions of the report's command and devices.
  void AddTo(Report& report) const;

 private:
  struct Mean {
    double sum = 0;
    double samples = 0;
  };
  struct Tally {
    std::map<std::string, double> counts;                           // By result.
    std::map<std::pair<std::string, std::string>, Mean> latencies;  // By scope and percentile.
  };

  void AddSource(const std::string& source, const std::map<std::string, CounterValue>& executions,
                 const std::vector<Latency>& latencies, bool counted, Tally& tally);
  static Executions ResultOf(const Tally& tally);

  bool started_ = false;
  std::map<std::pair<std::string, std::string>, double> last_totals_;  // By source and result.
  Tally command_;
  std::map<std::string, Tally> devices_;
};

}  // namespace accelstat
