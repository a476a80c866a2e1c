// Adds up the monitor's lines, which each cover one period, however seldom they are asked for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metrics/counter.h"
#include "platform/probes/neuron/monitor_line.h"

namespace accelstat::neuron {

// Each has a rate only if the last line gave one.
template <typename Key>
using Sums = std::map<Key, Summed>;

struct ApplicationTotals {
  int serial = 0;
  Application identity;                 // Without its groups.
  const Application* latest = nullptr;  // In the last line. Null once it has left.
  Instant seen;
  Sums<int> busy_seconds;  // Only for cores that it has used.
  Sums<std::string> results;
  Sums<std::string> errors;
  Sums<std::string> machine_seconds;  // By mode. 1 is all CPUs for a second.
};

struct MonitorTotals {
  // An application that has left is kept for `linger`, so that its last counts can be read.
  void Add(MonitorLine next, bool first_of_run, Instant now, absl::Duration linger);

  // How many of the last line's applications gave their cores' counters.
  size_t ApplicationsCounted() const;
  // Whether the last line says anything of the cores' load.
  bool TellsLoad() const;

  std::shared_ptr<const MonitorLine> line;
  // False after the line that the monitor writes as it starts, which covers next to no time.
  bool has_rates = false;
  double steady_period = 0;          // In seconds.
  std::optional<Hardware> hardware;  // These three are the last that any line gave.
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

// A sum as a count that was read at `now`.
Count ToCount(const Summed& sum, Instant now, double factor = 1);

}  // namespace accelstat::neuron
