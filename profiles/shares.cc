#include "profiles/shares.h"

#include <algorithm>

namespace accelstat::profiles {

double OperatorCost(const Profile& profile) {
  double sum = 0;
  for (const Entry& entry : profile.devices) {
    if (IsOperator(entry.place) || entry.place == Place::kCopy) sum += entry.cost.per_run;
  }
  return sum;
}

std::optional<CpuShare> CpuShareOf(const Profile& profile) {
  CpuShare cost;
  std::optional<Place> first;
  bool is_mixed = false;
  for (const Entry& entry : profile.devices) {
    if (!IsOperator(entry.place)) continue;
    if (entry.place != Place::kAccelerator) {
      (entry.place == Place::kCpu ? cost.cpu : cost.unknown) += entry.cost.per_run;
    }
    if (!first) first = entry.place;
    is_mixed |= entry.place != first;
  }
  if (!first) return std::nullopt;
  if (!is_mixed && first == Place::kCpu) return CpuShare{.cpu = 1};
  if (!is_mixed && first == Place::kAccelerator) return CpuShare{};
  const double total = OperatorCost(profile);
  const bool has_weights = profile.unit == Unit::kSeconds || profile.unit == Unit::kEstimatedCost;
  if (!has_weights || total == 0) return CpuShare{.unknown = 1};
  if (profile.device_time_missing) {
    // The device's true time is longer than its queueing, but it fits in a run.
    const double least = profile.run_seconds ? cost.cpu / std::max(*profile.run_seconds, total) : 0;
    return CpuShare{.cpu = least, .unknown = (cost.cpu + cost.unknown) / total - least};
  }
  return CpuShare{.cpu = cost.cpu / total, .unknown = cost.unknown / total};
}

}  // namespace accelstat::profiles
