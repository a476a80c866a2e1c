// A stream of snapshots: of this machine, of another, or of a recording.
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

// Not thread-safe.
class Feed {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Feed() = default;

  // When Take() should next be called.
  virtual Clock::time_point Due() const = 0;

  // May block. Null if there is none this time, and OutOfRange once there will be no more. After
  // another error it may be called again.
  virtual absl::StatusOr<SnapshotPointer> Take() = 0;

  // Whether an error may pass, as that of a link does.
  virtual bool MayRecover() const { return false; }

  // What has been passed over so far, and why. Empty if nothing has.
  virtual std::string Skipped() const { return ""; }
};

// Its first snapshot has ratios. Of a capture, it gives the last `count` samples, or with 0 all,
// and waits between them only if `paced`.
std::unique_ptr<Feed> MakeLiveFeed(std::unique_ptr<Sampler> sampler, uint64_t count, bool paced);

// Fails unless the file has a snapshot near its start. `-` is standard input.
absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(const std::string& path, bool paced);
absl::StatusOr<std::unique_ptr<Feed>> OpenRecording(std::unique_ptr<LineReader> lines, bool paced);

// InvalidArgument for a bad `url`. Fails too if what is there now is no accelstat.
absl::StatusOr<std::unique_ptr<Feed>> OpenRemote(const std::string& url, Credentials credentials,
                                                 absl::Duration interval);

}  // namespace accelstat
