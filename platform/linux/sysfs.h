// Readers for the parts of sysfs that many drivers share: classes, devfreq and the device tree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metrics/snapshot.h"
#include "platform/os/os.h"

namespace accelstat {

struct ClassDevice {
  std::string folder;
  std::string name;
};

// Lists the folders `parent`/`prefix`N, such as /sys/class/wakeup/wakeup3, with the text of each
// folder's `name_file`. Skips what cannot be read, and keeps the worst error in `failure`.
std::vector<ClassDevice> ListClassDevices(Os& os, const std::string& parent,
                                          std::string_view prefix, absl::Status& failure,
                                          std::string_view name_file = "name");

// Returns the paths in `folder` that end in one of `suffixes`, in their order, or NotFound. The
// name of a platform device starts with an address that differs from board to board.
absl::StatusOr<std::vector<std::string>> FindBySuffix(
    Os& os, const std::string& folder, const std::vector<std::string_view>& suffixes);

// Returns a devfreq device's cur_freq, and the highest of its available_frequencies.
absl::StatusOr<Clock> ReadDevfreq(Os& os, const std::string& folder);

// Returns the root node's `compatible` list from the device tree, with a NUL after each name.
absl::StatusOr<std::string> ReadDeviceTreeCompatible(Os& os);
absl::StatusOr<std::string> ReadDeviceTreeModel(Os& os);

}  // namespace accelstat
