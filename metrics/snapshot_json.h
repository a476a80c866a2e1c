// The JSON form of a snapshot, which docs/formats.md describes.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Raise this only when a field is removed or changes its meaning, not when one is added.
inline constexpr int kSnapshotVersion = 1;

// Returns one line, with its newline.
std::string ToJson(const Snapshot& snapshot);

// Fails with Unimplemented for a later version of the format, and DataLoss for other text.
absl::StatusOr<Snapshot> ParseSnapshot(std::string_view json);

}  // namespace accelstat
