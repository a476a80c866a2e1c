// Accumulates the monitor's per-period lines, so that no counts are lost between samples.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "metrics/counter.h"
#include "platform/probes/neuron/monitor_line.h"

namespace accelstat::neuron {

// A sum has a rate only if the last line provided one.
template <typename Key>
using Sums = std::map<Key, Summed>;

struct ApplicationTotals {
  int serial = 0;
  Application identity;                 // Without the metric groups.
  const Application* latest = nullptr;  // Points into the last line. Null if absent there.
  Instant seen;
  Sums<int> busy_seconds;  // Only for cores that the application has used.
  Sums<std::string> results;
  Sums<std::string> errors;
  Sums<std::string> machine_seconds;  // By mode. 1 is all CPUs for a second.
};

struct MonitorTotals {
  // Adds a line. An application that has exited is kept for `linger`, so its final counts are read.
  void Add(MonitorLine next, bool first_of_run, Instant now, absl::Duration linger);

  // Returns how many applications in the last line have core counters.
  size_t ApplicationsWithCounters() const;
  // Returns true if the cores' load can be derived from the last line.
  bool HasLoad() const;

  std::shared_ptr<const MonitorLine> line;
  // False after the monitor's startup line, which covers almost no time.
  bool has_rates = false;
  double steady_period = 0;          // In seconds.
  std::optional<Hardware> hardware;  // This and the next two keep their last known value.
  std::string instance_type;
  int cpus = 0;
  std::map<std::string, ApplicationTotals> applications;
  Sums<int> busy_seconds;  // By core.
  Sums<int> flops;
  std::map<int, Sums<std::string>> ecc;  // By device.

 private:
  void AddApplication(const Application& app, Instant now, ApplicationTotals& totals) const;
  void AddCores(Instant now);

  int last_serial_ = 0;
};

// Converts a sum, multiplied by `factor`, to a Count read at `now`.
Count ToCount(const Summed& sum, Instant now, double factor = 1);

}  // namespace accelstat::neuron
