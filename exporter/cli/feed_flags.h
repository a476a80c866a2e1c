// The flags that say where snapshots come from, and the loop that takes them.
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

// `own`, followed by --url, --replay and the flags of sampling.
std::vector<FlagUse> WithFeedFlags(std::vector<FlagUse> own);

struct FeedChoice {
  std::unique_ptr<Feed> feed;
  std::string origin;     // A URL or a file. Empty for this machine.
  bool recorded = false;  // It is a file, and so has an end and may be paused.
};

// `count` and `paced` are as MakeLiveFeed() takes them.
absl::StatusOr<FeedChoice> FeedFromFlags(uint64_t count, bool paced);

// Hands on `count` snapshots, or with 0 all, until a signal or an error. While a link is down it
// says so once, and waits.
absl::Status Consume(Feed& feed, uint64_t count, const StopSignals& signals,
                     const std::function<absl::Status(const SnapshotPointer&)>& take);

}  // namespace accelstat
