// Says how much of a model's work was on the CPU.
#pragma once

#include <optional>

#include "profiles/profile.h"

namespace accelstat::profiles {

// Fractions of the operator time. The CPU's true share is between `cpu` and `cpu + unknown`.
struct CpuShare {
  double cpu = 0;
  double unknown = 0;  // On an unknown device, or on a delegate that may have picked the CPU.
};

// Returns the cost per run of the operators and the copies between devices.
double OperatorCost(const Profile& profile);

// Returns nullopt if the profile lists no operator. If it gives no times, or only zeros, the share
// is known only when all operators or none are on the CPU. A forecast's weights stand for times.
std::optional<CpuShare> CpuShareOf(const Profile& profile);

}  // namespace accelstat::profiles
