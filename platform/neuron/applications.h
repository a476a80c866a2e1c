// Puts the monitor's applications into neutral terms: an owner each, and a client on each device.
#pragma once

#include <map>
#include <set>
#include <string>

#include "metrics/readings.h"
#include "platform/neuron/chips.h"
#include "platform/neuron/monitor.h"
#include "platform/process/process_walk.h"

namespace accelstat::neuron {

class Applications {
 public:
  // `view` must be fresh. `cpus` is the machine's number of them, or 0.
  void Report(const MonitorView& view, const Topology& topology, const WalkResult& walk, int cpus,
              Instant now, Readings& out);

  // Without a monitor: the processes that hold a device's node, with no figures.
  void ReportHolders(const WalkResult& walk, Instant now, Readings& out);

 private:
  struct Memo {
    OwnerReading owner;
    Who monitors_pod;
    bool in_proc = false;
    std::set<int> devices;  // Those that the last line with its memory showed it on.
  };

  void Identify(const ApplicationTotals& app, const MonitorView& view, const WalkResult& walk,
                Memo& memo);
  void ReportFormer(const WalkResult& walk, Readings& out);

  std::map<int, Memo> memos_;  // By serial.
  // Processes stay until they exit, so that a move to the CPU shows. By key, with their last
  // labels.
  std::map<std::string, Who> followed_;
};

}  // namespace accelstat::neuron
