// The flags that select the source of snapshots, and the loop that reads them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "exporter/cli/command.h"
#include "exporter/feed/feed.h"
#include "platform/os/stop_signals.h"

namespace accelstat {

// Returns `flags` followed by --url, --replay, and the client security and sampling flags.
std::vector<FlagSpec> WithFeedFlags(std::vector<FlagSpec> flags);

struct FeedChoice {
  std::unique_ptr<Feed> feed;
  std::string origin;     // A URL or a file. Empty for this machine.
  bool recorded = false;  // The source is a file, which has an end and can be paused.
};

// Opens the selected feed. See MakeLiveFeed() for `count` and `paced`.
absl::StatusOr<FeedChoice> FeedFromFlags(uint64_t count, bool paced);

// Calls `handle` for `count` snapshots (0 means all), or until a signal or an error. If a remote
// server is unreachable, prints the error once and keeps trying.
absl::Status ForEachSnapshot(Feed& feed, uint64_t count, const StopSignals& signals,
                             const std::function<absl::Status(const SnapshotPointer&)>& handle);

}  // namespace accelstat
