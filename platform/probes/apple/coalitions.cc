#include "platform/probes/apple/coalitions.h"

#include <utility>

#include "platform/probes/apple/macos/queries.h"

namespace accelstat::apple {

CoalitionGains::ById Coalitions::Column::Advance(const ValueTree& coalitions, const char* key) {
  DeltaTracker::Counts counts;
  for (const ValueTree& coalition : coalitions.items()) {
    const std::optional<uint64_t> id = coalition["id"].count();
    const std::optional<uint64_t> count = coalition[key].count();
    if (id && count) counts[*id] = *count;
    filled_in_ = filled_in_ || count > 0U;
  }
  DeltaTracker::Counts gains = deltas_.Advance(std::move(counts));
  if (!filled_in_) return std::nullopt;
  return gains;
}

CoalitionGains Coalitions::Read(Os& os, const System& system) {
  if (!system.silicon.ok()) return {system.silicon};
  if (!system.accounts_for_ane) return {absl::UnimplementedError("this needs macOS 15 or later")};
  const absl::StatusOr<ValueTree> coalitions = os.Query({mac_topic::kCoalitions});
  if (!coalitions.ok()) return {coalitions.status()};
  const Instant now = os.Now();
  return {.time = now,
          .since = std::exchange(last_read_, now),
          .ane_nanoseconds = ane_time_.Advance(*coalitions, "ane_ns"),
          .ane_nanojoules = ane_energy_.Advance(*coalitions, "ane_nj"),
          .gpu_nanojoules = gpu_energy_.Advance(*coalitions, "gpu_nj")};
}

Source DiagnoseAppEnergy(const CoalitionGains& gains, const CoalitionGains::ById& nanojoules,
                         std::string_view gives, const std::string& bus_id) {
  absl::Status status = gains.status;
  if (!nanojoules) {
    status.Update(absl::NotFoundError("no app has such energy yet, so macOS may not count it"));
  }
  return DiagnoseOnMac("energy per process", status, {gives}, bus_id);
}

Count ClientEnergy(uint64_t nanojoules, Instant now) {
  Count count{nanojoules, now, EnergyRule(1e-9)};
  count.rule.restarts = true;
  return count;
}

}  // namespace accelstat::apple
