#include "platform/process/scan_result.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "metrics/source.h"

namespace accelstat {

bool FollowedProcess::Holds(std::string_view node) const {
  return absl::c_any_of(descriptors, [&](const Descriptor& open) { return open.node == node; });
}

Source DiagnoseScan(const ScanResult& scan) {
  constexpr char kName[] = "all processes";
  Advice advice{.gives = "/proc",
                .if_absent = "Mount /proc, or point --rootfs at a root that has it."};
  if (!scan.status.ok()) return Diagnose(kName, scan.status, advice);
  if (!scan.why_hidden.ok()) {
    advice.if_denied = "Run as root, on the host or with the host's pids: docker run --pid=host";
    return Diagnose(kName, scan.why_hidden, advice);
  }
  if (scan.unreadable == 0) return Diagnose(kName, absl::OkStatus(), advice);
  advice.if_denied =
      "Run as root: sudo accelstat. In a container, add SYS_PTRACE and DAC_READ_SEARCH, and "
      "leave AppArmor unconfined.";
  const std::string cause = absl::StrCat("unreadable processes: ", scan.unreadable, " (",
                                         scan.why_unreadable.message(), ")");
  return Diagnose(kName, absl::Status(scan.why_unreadable.code(), cause), advice);
}

}  // namespace accelstat
