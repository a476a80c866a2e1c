#include "platform/linux/rapl.h"

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat {

absl::Status Rapl::Discover(Os& os) {
  zones_.clear();
  const absl::StatusOr<std::vector<std::string>> entries = os.List("/sys/class/powercap");
  if (!entries.ok()) return entries.status();
  absl::Status failure;
  for (const std::string& entry : *entries) {
    // This skips intel-rapl-mmio, which counts the same package a second time.
    if (!entry.starts_with("intel-rapl:")) continue;
    const std::string folder = "/sys/class/powercap/" + entry;
    const absl::StatusOr<std::string> name = ReadWord(os, folder + "/name");
    // A container runtime hides the zones' folders, but leaves the links to them.
    KeepWorst(failure, absl::IsNotFound(name.status())
                           ? absl::PermissionDeniedError(folder + " is hidden")
                           : name.status());
    if (!name.ok()) continue;
    const absl::StatusOr<uint64_t> range = ReadNumber(os, folder + "/max_energy_range_uj");
    zones_.push_back({folder, *name, range.value_or(0) > 0 ? *range + 1 : 0});
  }
  return failure;
}

absl::StatusOr<std::vector<Count>> Rapl::Read(Os& os, std::string_view domain) {
  if (discovery_.Due(os.Now())) found_ = Discover(os);
  std::vector<Count> counts;
  for (const Zone& zone : zones_) {
    if (!zone.name.starts_with(domain)) continue;
    const absl::StatusOr<uint64_t> microjoules = ReadNumber(os, zone.folder + "/energy_uj");
    if (!microjoules.ok()) return microjoules.status();
    counts.push_back({*microjoules, os.Now(), EnergyRule(1e-6, zone.modulus), zone.folder});
  }
  if (!counts.empty()) return counts;
  if (!found_.ok()) return found_;
  return absl::NotFoundError(absl::StrCat("/sys/class/powercap has no ", domain, " zone"));
}

}  // namespace accelstat
