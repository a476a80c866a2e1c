// Keeps reporting a process that has used a device until the process exits.
#pragma once

#include <map>
#include <string>

#include "platform/process/scan_result.h"

namespace accelstat {

// A process that closes its device may go on to run its model on the CPU. Its CPU time shows that
// only if the probe still reports the process.
class HolderTracker {
 public:
  // Starts to track the process with this OwnerReading::key.
  void Track(const std::string& key) { holders_.try_emplace(key); }
  // Tracks a process, and keeps the tag and the pod that a vendor's tool gave for it.
  void TrackWithLabels(const OwnerReading& owner) { holders_[owner.key] = owner.labels; }
  // Tracks a process, and adds it to `out` as a client of a device, without any figures.
  ClientReading& AddClient(const FollowedProcess& process, const std::string& bus_id, Instant now,
                           Readings& out);

  // Adds the tracked processes in `scan` to `out.owners`, and forgets the others.
  void AddOwners(const ScanResult& scan, Readings& out);

 private:
  std::map<std::string, ProcessLabels> holders_;
};

// Copies the namespace, pod and container into `labels`, unless `labels` already names a pod.
void FillPod(const ProcessLabels& from, ProcessLabels& labels);

}  // namespace accelstat
