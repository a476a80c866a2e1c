// The result of a process scan.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "metrics/readings.h"
#include "platform/process/cgroup.h"
#include "platform/process/descriptors.h"

namespace accelstat {

// PROC_PID_INIT_INO in linux/proc_ns.h: the number of the machine's own pid namespace.
inline constexpr std::string_view kHostPidNamespace = "pid:[4026531836]";

// A process that is watched, or that holds or has held an accelerator's node.
struct FollowedProcess {
  OwnerReading owner;
  ContainerId container;
  std::string folder;  // Where its fd and fdinfo folders are.
  std::vector<Descriptor> descriptors;

  bool Holds(std::string_view node) const;
};

struct ScanResult {
  absl::Status status;
  std::vector<FollowedProcess> processes;  // By pid.
  int unreadable = 0;                      // Processes whose descriptors cannot be listed.
  absl::Status why_unreadable;
  absl::Status why_hidden;      // Not OK if /proc leaves out some of the machine's processes.
  bool container_pids = false;  // The pids are a container's, not the host's.
  std::optional<Source> container_names;  // Set once a process in a container has been seen.
};

// Describes for `doctor` whether the scan could see all processes.
Source DiagnoseScan(const ScanResult& scan);

}  // namespace accelstat
