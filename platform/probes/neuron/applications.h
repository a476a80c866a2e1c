// Puts the monitor's applications into neutral terms: an owner each, and a client on each device.
#pragma once

#include <map>
#include <set>
#include <string>

#include "metrics/readings.h"
#include "platform/probes/neuron/chips.h"
#include "platform/probes/neuron/monitor.h"
#include "platform/process/process_scanner.h"

namespace accelstat::neuron {

class Applications {
 public:
  // `view` must be fresh. `cpus` is the machine's number of them, or 0.
  void Report(const MonitorView& view, const Topology& topology, const ScanResult& scan, int cpus,
              Instant now, Readings& out);

  // Without a monitor: the processes that hold a device's node, with no figures.
  void ReportHolders(const ScanResult& scan, Instant now, Readings& out);

 private:
  struct Memo {
    OwnerReading owner;
    ProcessLabels monitors_pod;
    bool in_proc = false;
    std::set<int> devices;  // Those that the last line with its memory showed it on.
  };

  void Identify(const ApplicationTotals& app, const MonitorView& view, const ScanResult& scan,
                Memo& memo);
  void ReportFormer(const ScanResult& scan, Readings& out);

  std::map<int, Memo> memos_;  // By serial.
  // Processes stay until they exit, so that a move to the CPU shows. By key, with their last
  // labels.
  std::map<std::string, ProcessLabels> followed_;
};

}  // namespace accelstat::neuron
