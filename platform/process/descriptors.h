// Finds the descriptors by which a process holds accelerators.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat {

struct Descriptor {
  int number = 0;
  std::string node;                     // The link's target, such as /dev/dri/renderD128.
  std::optional<Instant> opened_after;  // A time when the descriptor was not open yet.
};

// `folder` is a process's or a thread's folder in /proc. A device is recognised by the link's
// target alone: a stat could hang on a dead network mount, and a plain folder tree has no device
// nodes.
absl::StatusOr<std::vector<Descriptor>> ScanDescriptors(
    Os& os, const std::string& folder, const std::vector<std::string>& node_prefixes);

bool IsStillOpen(Os& os, const std::string& folder, const Descriptor& descriptor);

// Returns the folder of a living thread. After the main thread exits, the process's own folder
// shows no descriptors.
std::optional<std::string> FindLivingThread(Os& os, int pid);

}  // namespace accelstat
