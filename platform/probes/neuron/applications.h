// Converts neuron-monitor's applications to an owner each, and a client on each device they use.
#pragma once

#include <map>
#include <set>

#include "platform/probes/neuron/chips.h"
#include "platform/probes/neuron/monitor.h"
#include "platform/process/file_reader.h"
#include "platform/process/holder_tracker.h"

namespace accelstat::neuron {

class Applications {
 public:
  explicit Applications(ProcessFileReader& files) : files_(&files) {}

  // Adds the applications to `out`. `view` must be fresh. `cpus` is the number of CPUs, or 0.
  // Returns the devices that are held by a process whose application could not be found.
  std::set<int> AddReadings(Os& os, const MonitorView& view, const Topology& topology,
                            const ScanResult& scan, int cpus, Instant now, Readings& out);

  // Adds the processes that have a device open, without figures, for when there is no monitor.
  void AddHolders(Os& os, const ScanResult& scan, Readings& out);

 private:
  struct State {
    OwnerReading owner;
    ProcessLabels pod_from_monitor;
    bool in_proc = false;
    std::set<int> devices;  // From the last line that gave the application's memory.
  };

  // Returns the devices that the process was added to.
  std::set<int> AddHolder(Os& os, const FollowedProcess& process, Readings& out);
  void Identify(const ApplicationTotals& app, const MonitorView& view, const ScanResult& scan,
                State& state);

  ProcessFileReader* files_;
  std::map<int, State> states_;  // By serial.
  HolderTracker holders_;
};

}  // namespace accelstat::neuron
