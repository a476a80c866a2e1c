#include "exporter/cli/feed_flags.h"

#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/cli/security_flags.h"
#include "gflags/gflags.h"
#include "util/status.h"

DEFINE_string(url, "",
              "Read from a remote accelstat serve: HOST, HOST:PORT or https://HOST/PREFIX. For "
              "several machines, repeat the flag or use commas.");
DEFINE_string(replay, "", "Read a recording instead of this machine.");
DECLARE_string(from_capture);

namespace accelstat {
namespace {

absl::Status CheckOneSource() {
  const int sources =
      int{!FLAGS_url.empty()} + int{!FLAGS_replay.empty()} + int{!FLAGS_from_capture.empty()};
  if (sources <= 1) return absl::OkStatus();
  return absl::InvalidArgumentError("use only one of --url, --replay and --from_capture");
}

std::string_view WithoutScheme(std::string_view url) {
  return absl::StripPrefix(absl::StripPrefix(url, "http://"), "https://");
}

// Returns whether `url` ends inside a path prefix, which may contain a comma. Nothing can follow a
// route of `serve`.
bool EndsInPrefix(std::string_view url) {
  url = absl::StripSuffix(WithoutScheme(url), "/");
  return absl::StrContains(url, '/') && !url.ends_with("/metrics") &&
         !url.ends_with("/api/snapshot");
}

absl::Status BadListedUrl(std::string_view text, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("bad --url '", text, "': ", cause));
}

absl::StatusOr<std::unique_ptr<Feed>> RemoteFeedFromFlags() {
  const absl::StatusOr<absl::Duration> interval = IntervalFromFlags();
  if (!interval.ok()) return interval.status();
  absl::StatusOr<Credentials> credentials = CredentialsFromFlags();
  if (!credentials.ok()) return credentials.status();
  absl::StatusOr<Url> url = ParseUrl(FLAGS_url, credentials->NeedTls());
  if (!url.ok()) return BadFlag("url", url.status().message());
  if (absl::Status status = UseMachinesToken(*url, *credentials); !status.ok()) return status;
  return OpenRemote(*std::move(url), *std::move(credentials), *interval);
}

}  // namespace

std::vector<FlagSpec> WithFeedFlags(std::vector<FlagSpec> flags) {
  flags.insert(flags.end(),
               {{.name = "url", .value = "URL", .repeatable = true},
                {"replay", "FILE"},
                {"tls_cert", "FILE", nullptr, "The server or CA certificate to trust for --url."},
                {"tls_client_cert", "FILE"},
                {"tls_client_key", "FILE"},
                {"token_file", "FILE", nullptr,
                 "The file with the bearer token for --url, or a folder with a file for each HOST "
                 "or HOST:PORT."}});
  return WithSamplingFlags(std::move(flags));
}

std::vector<std::string> SplitUrls(std::string_view list) {
  std::vector<std::string> urls;
  for (const std::string_view line : absl::StrSplit(list, '\n')) {
    bool in_path = false;
    for (const std::string_view piece :
         absl::StrSplit(absl::StripSuffix(absl::StripAsciiWhitespace(line), ","), ',')) {
      const std::string_view url = absl::StripAsciiWhitespace(piece);
      if (in_path && !piece.starts_with(' ') && WithoutScheme(url) == url) {
        absl::StrAppend(&urls.back(), ",", url);
      } else {
        urls.emplace_back(url);
      }
      in_path = EndsInPrefix(urls.back());
    }
  }
  std::erase(urls, "");
  return urls;
}

bool UrlIsList() {
  return FLAGS_url.find_first_of(",\n") != std::string::npos &&
         SplitUrls(FLAGS_url) != std::vector{FLAGS_url};
}

absl::StatusOr<std::vector<NamedFeed>> MachineFeedsFromFlags() {
  if (absl::Status status = CheckOneSource(); !status.ok()) return status;
  const absl::StatusOr<absl::Duration> interval = IntervalFromFlags();
  if (!interval.ok()) return interval.status();
  const absl::StatusOr<Credentials> shared = CredentialsFromFlags();
  if (!shared.ok()) return shared.status();
  std::vector<NamedFeed> feeds;
  std::set<std::string> seen;
  const std::vector<std::string> texts = SplitUrls(FLAGS_url);
  const bool any_https =
      absl::c_any_of(texts, [](const std::string& text) { return text.starts_with("https://"); });
  for (const std::string& text : texts) {
    absl::StatusOr<Url> url = ParseUrl(text, shared->NeedTls());
    if (!url.ok()) return BadListedUrl(text, url.status().message());
    if (!seen.insert(url->ToString()).second) continue;
    Credentials credentials = *shared;
    if (absl::Status status = UseMachinesToken(*url, credentials); !status.ok()) return status;
    // Whoever writes `https://a,b` may well think that the scheme covers both.
    if (any_https && credentials.token && !url->tls && WithoutScheme(text) == text) {
      const std::string address = absl::StrCat(url->host, ":", url->port, url->path);
      return BadListedUrl(
          text,
          absl::StrCat("without a scheme, the token would be sent unencrypted. Write https://",
                       address, ", or http://", address, " to allow that"));
    }
    feeds.push_back({text, MakeRemoteFeed(*std::move(url), std::move(credentials), *interval)});
  }
  if (feeds.empty()) return BadFlag("url", "the list has no URL");
  return feeds;
}

absl::StatusOr<std::unique_ptr<LineReader>> ReplayFileFromFlags() {
  if (absl::Status status = CheckOneSource(); !status.ok()) return status;
  return LineReader::Open(FLAGS_replay);
}

absl::StatusOr<FeedChoice> FeedFromFlags(uint64_t count, bool paced) {
  if (absl::Status status = CheckOneSource(); !status.ok()) return status;
  if (UrlIsList()) {
    return absl::InvalidArgumentError(
        "this command reads one machine, but --url is a list. Run it once for each machine");
  }
  FeedChoice choice{.origin = FLAGS_url + FLAGS_replay + FLAGS_from_capture,
                    .recorded = !FLAGS_replay.empty() || !FLAGS_from_capture.empty()};
  absl::Status status;
  if (!FLAGS_replay.empty()) {
    status = Store(OpenRecording(FLAGS_replay, paced), choice.feed);
  } else if (!FLAGS_url.empty()) {
    status = Store(RemoteFeedFromFlags(), choice.feed);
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
