// Finds new processes, usually without listing /proc.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "platform/os/os.h"

namespace accelstat {

struct FoundPids {
  std::vector<int> pids;  // Ascending.
  bool complete = false;  // `pids` has all processes, not only the new ones.
};

// The kernel hands out ids in order and shows the last in /proc/loadavg, so trying the ids since
// the previous call finds what a listing would, at a cost that does not grow with the machine.
class PidFinder {
 public:
  absl::StatusOr<FoundPids> Find(Os& os, bool want_all);

 private:
  std::optional<int> last_id_;
  std::vector<int> missed_;  // Retried once, as an id is assigned before its process is visible.
};

}  // namespace accelstat
