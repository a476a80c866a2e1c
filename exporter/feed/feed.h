// A stream of snapshots from this machine, a remote server or a recording.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "exporter/http/client.h"
#include "metrics/snapshot.h"
#include "platform/sampler/sampler.h"
#include "util/line_reader.h"

namespace accelstat {

using SnapshotPointer = std::shared_ptr<const Snapshot>;

// A replay shortens longer gaps, such as a suspend, to this.
inline constexpr absl::Duration kLongestReplayGap = absl::Seconds(2);

// Not thread-safe.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Feed() = default;

  // Returns when Take() should next be called.
  virtual Clock::time_point Due() const = 0;

  // Returns the next snapshot, null if there is none this time, or OutOfRange at the end of the
  // stream. May block. May be called again after any other error.
  virtual absl::StatusOr<SnapshotPointer> Take() = 0;

  // Returns whether errors can be temporary, as network errors are.
  virtual bool MayRecover() const { return false; }

  // Returns a message about the input skipped so far, or an empty string if none was.
  virtual std::string Skipped() const { return ""; }
};

// Returns a feed whose first snapshot already has ratios. For a capture, the feed yields the last
// `count` samples (0 means all), and waits between samples only if `paced`.
std::unique_ptr<Feed> MakeLiveFeed(std::unique_ptr<Sampler> sampler, uint64_t count, bool paced);

// Opens a recording, or standard input for `-`. Fails unless a snapshot is near the start.
absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(const std::string& path, bool paced);
absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(std::unique_ptr<LineReader> lines, bool paced);

// Fails if no accelstat server responds at `url`.
absl::StatusOr<std::unique_ptr<Feed>> OpenRemote(Url url, Credentials credentials,
                                                 absl::Duration interval);

// Returns a feed that has not asked the server yet. Its errors give only the cause, not the URL.
std::unique_ptr<Feed> MakeRemoteFeed(Url url, Credentials credentials, absl::Duration interval);

}  // namespace accelstat
