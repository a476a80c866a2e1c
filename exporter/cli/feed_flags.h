// The flags that select the source of snapshots, and the loop that reads them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exporter/cli/command.h"
#include "exporter/feed/feed.h"
#include "exporter/feed/machines.h"
#include "platform/os/stop_signals.h"

namespace accelstat {

// Returns `flags` followed by --url, --replay, and the client security and sampling flags.
std::vector<FlagSpec> WithFeedFlags(std::vector<FlagSpec> flags);

// Returns the URLs in a value of --url. A line break separates two URLs. So does a comma, unless it
// is inside a path prefix and no scheme follows it. A comma at the end of a line is dropped.
std::vector<std::string> SplitUrls(std::string_view list);

// Returns whether --url is a list, even if of one machine.
bool UrlIsList();

// Returns a feed for each distinct URL of --url. No server has been asked yet.
absl::StatusOr<std::vector<NamedFeed>> MachineFeedsFromFlags();

// Opens the file of --replay.
absl::StatusOr<std::unique_ptr<LineReader>> ReplayFileFromFlags();

struct FeedChoice {
  std::unique_ptr<Feed> feed;
  std::string origin;     // A URL or a file. Empty for this machine.
  bool recorded = false;  // The source is a file, which has an end and can be paused.
};

// Opens the selected feed, and refuses a list of URLs. See MakeLiveFeed() for `count` and `paced`.
absl::StatusOr<FeedChoice> FeedFromFlags(uint64_t count, bool paced);

// Calls `handle` for `count` snapshots (0 means all), or until a signal or an error. If a remote
// server is unreachable, prints the error once and keeps trying.
absl::Status ForEachSnapshot(Feed& feed, uint64_t count, const StopSignals& signals,
                             const std::function<absl::Status(const SnapshotPointer&)>& handle);

}  // namespace accelstat
