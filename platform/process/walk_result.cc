#include "platform/process/walk_result.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "platform/probe.h"

namespace accelstat {

bool FollowedProcess::Holds(std::string_view node) const {
  return std::any_of(descriptors.begin(), descriptors.end(),
                     [&](const Descriptor& open) { return open.node == node; });
}

Source DiagnoseWalk(const WalkResult& walk) {
  constexpr char kName[] = "all processes";
  Advice advice{.gives = "/proc",
                .if_absent = "Mount /proc, or point --rootfs at a root that has it."};
  if (!walk.status.ok()) return Diagnose(kName, walk.status, advice);
  if (!walk.why_hidden.ok()) {
    advice.if_denied = "Run as root, on the host or with its pids: docker run --pid=host";
    return Diagnose(kName, walk.why_hidden, advice);
  }
  if (walk.unreadable == 0) return Diagnose(kName, absl::OkStatus(), advice);
  advice.if_denied =
      "Run as root: sudo accelstat. In a container, add SYS_PTRACE and DAC_READ_SEARCH, and "
      "leave AppArmor unconfined.";
  const std::string cause =
      absl::StrCat(walk.unreadable, " cannot be read (", walk.why_unreadable.message(), ")");
  return Diagnose(kName, absl::Status(walk.why_unreadable.code(), cause), advice);
}

}  // namespace accelstat
