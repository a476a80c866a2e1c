#include "exporter/cli/feed_flags.h"

#include <utility>

#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/cli/security_flags.h"
#include "gflags/gflags.h"
#include "util/status.h"

DEFINE_string(url, "",
              "Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX.");
DEFINE_string(replay, "", "Read a recording instead of this machine.");
DECLARE_string(from_capture);

namespace accelstat {

std::vector<FlagSpec> WithFeedFlags(std::vector<FlagSpec> flags) {
  flags.insert(flags.end(),
               {{"url", "URL"},
                {"replay", "FILE"},
                {"tls_cert", "FILE", nullptr, "The server or CA certificate to trust for --url."},
                {"tls_client_cert", "FILE"},
                {"tls_client_key", "FILE"},
                {"token_file", "FILE", nullptr, "The file with the bearer token for --url."}});
  return WithSamplingFlags(std::move(flags));
}

absl::StatusOr<FeedChoice> FeedFromFlags(uint64_t count, bool paced) {
  if (int{!FLAGS_url.empty()} + int{!FLAGS_replay.empty()} + int{!FLAGS_from_capture.empty()} > 1) {
    return absl::InvalidArgumentError("use only one of --url, --replay and --from_capture");
  }
  FeedChoice choice{.origin = FLAGS_url + FLAGS_replay + FLAGS_from_capture,
                    .recorded = !FLAGS_replay.empty() || !FLAGS_from_capture.empty()};
  absl::Status status;
  if (!FLAGS_replay.empty()) {
    status = Store(OpenRecording(FLAGS_replay, paced), choice.feed);
  } else if (!FLAGS_url.empty()) {
    const absl::StatusOr<absl::Duration> interval = IntervalFromFlags();
    if (!interval.ok()) return interval.status();
    const absl::StatusOr<Credentials> credentials = CredentialsFromFlags();
    if (!credentials.ok()) return credentials.status();
    status = Store(OpenRemote(FLAGS_url, *credentials, *interval), choice.feed);
    if (absl::IsInvalidArgument(status)) return BadFlag("url", status.message());
  } else {
    std::unique_ptr<Sampler> sampler;
    status = Store(SamplerFromFlags(), sampler);
    if (sampler) choice.feed = MakeLiveFeed(std::move(sampler), count, paced);
  }
  if (!status.ok()) return status;
  return choice;
}

absl::Status ForEachSnapshot(Feed& feed, uint64_t count, const StopSignals& signals,
                             const std::function<absl::Status(const SnapshotPointer&)>& handle) {
  absl::Status status;
  bool link_down = false;
  for (uint64_t handled = 0;
       status.ok() && (count == 0 || handled < count) && signals.SleepUntil(feed.Due());) {
    const absl::StatusOr<SnapshotPointer> snapshot = feed.Take();
    if (absl::IsOutOfRange(snapshot.status())) break;
    if (!snapshot.ok() && !feed.MayRecover()) status = snapshot.status();
    if (!snapshot.ok() && status.ok() && !link_down) PrintMessage(snapshot.status().message());
    link_down = !snapshot.ok();
    if (link_down || *snapshot == nullptr) continue;
    status = handle(*snapshot);
    ++handled;
  }
  if (const std::string skipped = feed.Skipped(); !skipped.empty()) PrintMessage(skipped);
  return status;
}

}  // namespace accelstat
