#include "platform/probes/drm/open_counts.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"

namespace accelstat {

void OpenCounts::Watch(std::optional<std::set<std::string>> drivers) {
  if (drivers != drivers_) counts_.reset();
  drivers_ = std::move(drivers);
}

std::optional<std::vector<uint64_t>> OpenCounts::Read(Os& os) const {
  if (!drivers_) return std::nullopt;
  std::vector<uint64_t> counts;
  for (const std::string& driver : *drivers_) {
    const absl::StatusOr<uint64_t> count =
        ReadNumber(os, absl::StrCat("/sys/module/", driver, "/refcnt"));
    if (!count.ok()) return std::nullopt;
    counts.push_back(*count);
  }
  return counts;
}

bool OpenCounts::MayHaveChanged(Os& os) {
  const std::optional<std::vector<uint64_t>> before = std::exchange(counts_, Read(os));
  return !counts_ || counts_ != before;
}

}  // namespace accelstat
