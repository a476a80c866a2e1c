// The JSON form of a snapshot, which docs/formats.md describes.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"

namespace accelstat {

// Rises only when a field changes its meaning or goes. New fields leave it as it is.
inline constexpr int kSnapshotVersion = 1;

// One line, with its newline.
std::string ToJson(const Snapshot& snapshot);

// Unimplemented for a later version. Other errors say what the text is instead.
absl::StatusOr<Snapshot> ParseSnapshot(std::string_view json);

}  // namespace accelstat
