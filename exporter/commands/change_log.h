// Logs what an operator must know about: a probe that goes down or comes back, a device that comes
// or goes, and a process that hangs.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "metrics/snapshot.h"

namespace accelstat {

// Writes a line to standard error for each change between two snapshots. Thread-safe.
class ChangeLog {
 public:
  void Add(const Snapshot& snapshot);

  // Lines are held back until this call, so that the server's address stays the first line.
  void StartPrinting();

 private:
  void AddProbes(const Snapshot& snapshot);
  void AddDevices(const Snapshot& snapshot);
  void AddHungProcesses(const Snapshot& snapshot);
  void PrintLines();

  std::mutex mutex_;
  bool printing_ = false;
  std::vector<std::string> lines_;
  bool first_snapshot_ = true;
  std::set<std::string> probes_down_;
  std::map<std::string, std::string> descriptions_;  // Of each device ever seen, by name.
  std::set<std::string> missing_devices_;
  std::string hung_processes_;
};

}  // namespace accelstat
