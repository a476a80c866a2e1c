// The parser of /proc/PID/cgroup.
#pragma once

#include <string>
#include <string_view>

namespace accelstat {

struct ContainerId {
  std::string id;       // 64 hex digits.
  std::string pod_uid;  // With dashes, as Kubernetes writes it.

  bool empty() const { return id.empty() && pod_uid.empty(); }
};

// A part that the cgroup path does not contain is left empty.
ContainerId ParseCgroup(std::string_view text);

}  // namespace accelstat
