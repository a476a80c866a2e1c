#include "platform/process/descriptors.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat {

absl::StatusOr<std::vector<Descriptor>> ScanDescriptors(
    Os& os, const std::string& folder, const std::vector<std::string>& node_prefixes) {
  const absl::StatusOr<std::vector<std::string>> names = ListNumbered(os, folder + "/fd", "");
  if (!names.ok()) return names.status();
  std::vector<Descriptor> descriptors;
  for (const std::string& name : *names) {
    const absl::StatusOr<std::string> node = os.ReadLink(absl::StrCat(folder, "/fd/", name));
    // Root without CAP_SYS_PTRACE may list the folder but read none of its links.
    if (absl::IsPermissionDenied(node.status())) return node.status();
    const std::optional<int> number = ParseInteger<int>(name);
    if (node.ok() && number && absl::c_any_of(node_prefixes, [&](const std::string& prefix) {
          return node->starts_with(prefix);
        })) {
      descriptors.push_back({*number, *node});
    }
  }
  return descriptors;
}

bool IsStillOpen(Os& os, const std::string& folder, const Descriptor& descriptor) {
  const absl::StatusOr<std::string> node =
      os.ReadLink(absl::StrCat(folder, "/fd/", descriptor.number));
  return node.ok() && *node == descriptor.node;
}

std::optional<std::string> FindLivingThread(Os& os, int pid) {
  const std::string tasks = absl::StrCat("/proc/", pid, "/task");
  for (const std::string& id : OrEmpty(ListNumbered(os, tasks, ""))) {
    if (id != absl::StrCat(pid)) return absl::StrCat(tasks, "/", id);
  }
  return std::nullopt;
}

}  // namespace accelstat
