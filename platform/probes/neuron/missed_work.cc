#include "platform/probes/neuron/missed_work.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "metrics/decision.h"

namespace accelstat::neuron {

void MissedWork::Compare(int device, int core, uint64_t runs, double busy_seconds,
                         absl::Duration delay, Instant now) {
  Core& state = devices_[device].cores.try_emplace(core, Core{runs, busy_seconds}).first->second;
  if (std::abs(busy_seconds - state.busy_seconds) >= kMinWorkSeconds) {
    state.busy_seconds = busy_seconds;
    state.last_busy = now;
    state.missed = -absl::InfiniteDuration();  // The runs were only reported late.
  }
  const bool ran = std::exchange(state.runs, runs) < runs;
  if (ran && now - state.last_busy > 2 * delay) state.missed = now;
}

bool MissedWork::IsRecent(int device, Instant now) const {
  const auto state = devices_.find(device);
  if (state == devices_.end()) return false;
  Instant latest = state->second.unchecked;
  for (const auto& [number, core] : state->second.cores) latest = std::max(latest, core.missed);
  return now - latest < absl::Minutes(1);
}

}  // namespace accelstat::neuron
