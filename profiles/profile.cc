#include "profiles/profile.h"

#include <iterator>

namespace accelstat::profiles {

std::string_view Name(Place place) {
  static constexpr std::string_view kNames[] = {"cpu", "accelerator", "delegate", "unknown"};
  static_assert(std::size(kNames) == static_cast<size_t>(Place::kLast) + 1);
  return kNames[static_cast<size_t>(place)];
}

std::string_view Name(Unit unit) {
  static constexpr std::string_view kNames[] = {"seconds", "estimated_cost", "operators"};
  static_assert(std::size(kNames) == static_cast<size_t>(Unit::kLast) + 1);
  return kNames[static_cast<size_t>(unit)];
}

}  // namespace accelstat::profiles
