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
  std::string node;                     // The link's text, such as /dev/dri/renderD128.
  std::optional<Instant> opened_after;  // A time at which it was not open yet.
};

// `folder` is that of a process or thread. An accelerator is known by the link's text alone: a
// stat could hang on a dead network mount, and a plain folder tree has no device nodes.
absl::StatusOr<std::vector<Descriptor>> ScanDescriptors(
    Os& os, const std::string& folder, const std::vector<std::string>& node_prefixes);

bool IsStillOpen(Os& os, const std::string& folder, const Descriptor& descriptor);

// The folder of a living thread of a process whose main thread has exited, since the process's
// own then shows no descriptors.
std::optional<std::string> FindLivingThread(Os& os, int pid);

}  // namespace accelstat
