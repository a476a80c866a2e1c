#include "platform/probes/intel/console.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// Reading a connector's status gives its last known state. Only a write probes the connector.
bool HasMonitor(Os& os, const DrmDevice& device) {
  const std::string prefix = absl::StrCat(BaseName(device.folder), "-");
  return absl::c_any_of(OrEmpty(os.List(device.folder)), [&](const std::string& name) {
    return name.starts_with(prefix) &&
           OrEmpty(ReadWord(os, absl::StrCat(device.folder, "/", name, "/status"))) == "connected";
  });
}

}  // namespace

absl::Status CheckCloseIsHarmless(Os& os, ProcessScanner& scanner, const DrmDevice& device) {
  if (!HasMonitor(os, device)) return absl::OkStatus();
  const std::shared_ptr<const ScanResult> scan = scanner.Scan();
  for (const FollowedProcess& process : scan->processes) {
    for (const std::string& node : device.nodes) {
      if (process.Holds(node)) return absl::OkStatus();
    }
  }
  return absl::NotFoundError(
      "no process is seen to use the GPU, so a query could turn on its blanked monitor");
}

}  // namespace accelstat
