// The JSON form of a snapshot, which docs/formats.md describes.
#pragma once

#include <string>

#include "metrics/snapshot.h"

namespace accelstat {

// Rises only when a field changes its meaning or goes. New fields leave it as it is.
inline constexpr int kSnapshotVersion = 1;

// One line, with its newline.
std::string ToJson(const Snapshot& snapshot);

// RFC 3339 in UTC, to the millisecond.
std::string FormatTimestamp(absl::Time time);

}  // namespace accelstat
