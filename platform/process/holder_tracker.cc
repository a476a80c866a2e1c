#include "platform/process/holder_tracker.h"

#include <utility>

namespace accelstat {

ClientReading& HolderTracker::AddClient(const FollowedProcess& process, const std::string& bus_id,
                                        Instant now, Readings& out) {
  const std::string& key = process.owner.key;
  Track(key);
  return out.clients.emplace_back(ClientReading{bus_id, key, key, now});
}

void HolderTracker::AddOwners(const ScanResult& scan, Readings& out) {
  std::map<std::string, ProcessLabels> tracked = std::exchange(holders_, {});
  for (const FollowedProcess& process : scan.processes) {
    auto holder = tracked.extract(process.owner.key);
    if (!holder) continue;
    ProcessLabels& labels = out.owners.emplace_back(process.owner).labels;
    labels.tag = holder.mapped().tag;
    FillPod(holder.mapped(), labels);
    holders_.insert(std::move(holder));
  }
}

void FillPod(const ProcessLabels& from, ProcessLabels& labels) {
  if (!labels.pod.empty()) return;
  labels.kubernetes_namespace = from.kubernetes_namespace;
  labels.pod = from.pod;
  if (!from.container.empty()) labels.container = from.container;
}

}  // namespace accelstat
