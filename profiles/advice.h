// Next steps for causes that are known from the platform.
#pragma once

#include <vector>

#include "profiles/profile.h"

namespace accelstat::profiles {

// `profile` must have its sums.
std::vector<Advice> AdviceFor(const Profile& profile);

}  // namespace accelstat::profiles
