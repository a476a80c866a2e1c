// Shorthands for absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/statusor.h"

namespace accelstat {

// Returns the value, or an empty one for an error that needs no explanation.
template <typename T>
T OrEmpty(absl::StatusOr<T> result) {
  return std::move(result).value_or(T());
}

// Stores the value of `result`, if it has one, in `destination`. Returns its status.
template <typename T, typename Destination>
absl::Status Store(absl::StatusOr<T> result, Destination& destination) {
  if (!result.ok()) return result.status();
  destination = *std::move(result);
  return absl::OkStatus();
}

}  // namespace accelstat
