// Converts neuron-monitor's applications to an owner each, and a client on each device they use.
#pragma once

#include <map>
#include <set>

#include "platform/probes/neuron/chips.h"
#include "platform/probes/neuron/monitor.h"
#include "platform/process/holder_tracker.h"

namespace accelstat::neuron {

class Applications {
 public:
  // Adds the applications to `out`. `view` must be fresh. `cpus` is the number of CPUs, or 0.
  void AddReadings(const MonitorView& view, const Topology& topology, const ScanResult& scan,
                   int cpus, Instant now, Readings& out);

  // Adds the processes that have a device open, without figures, for when there is no monitor.
  void AddHolders(const ScanResult& scan, Instant now, Readings& out);

 private:
  struct State {
    OwnerReading owner;
    ProcessLabels pod_from_monitor;
    bool in_proc = false;
    std::set<int> devices;  // From the last line that gave the application's memory.
  };

  void Identify(const ApplicationTotals& app, const MonitorView& view, const ScanResult& scan,
                State& state);

  std::map<int, State> states_;  // By serial.
  HolderTracker holders_;
};

}  // namespace accelstat::neuron
