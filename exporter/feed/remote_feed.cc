#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/feed/feed.h"
#include "exporter/http/client.h"
#include "metrics/snapshot_json.h"

namespace accelstat {
namespace {

class RemoteFeed final : public Feed {
 public:
  RemoteFeed(Url url, Credentials credentials, absl::Duration interval)
      : url_(std::move(url)), credentials_(std::move(credentials)), interval_(interval) {
    url_.path += "/api/snapshot";
  }

  absl::Status Start() {
    absl::StatusOr<SnapshotPointer> first = Take();
    first_ = first.value_or(nullptr);
    if (first_) due_ = {};
    return first.status();
  }

  Clock::time_point Due() const override { return due_; }
  bool MayRecover() const override { return true; }

  absl::StatusOr<SnapshotPointer> Take() override {
    due_ = Clock::now() + absl::ToChronoNanoseconds(interval_);
    if (first_) return std::exchange(first_, nullptr);
    const auto failure = [&](std::string_view cause) {
      return absl::UnavailableError(absl::StrCat("cannot read ", url_.ToString(), ": ", cause));
    };
    const absl::StatusOr<HttpAnswer> answer = HttpGet(url_, credentials_);
    if (!answer.ok()) return failure(answer.status().message());
    if (answer->status == 503 && answer->body.starts_with("The first sample")) return nullptr;
    if (answer->status == 401) {
      return failure(credentials_.token ? "it refuses the token"
                                        : "it needs a token: add --token_file=FILE");
    }
    if (answer->status != 200)
      return failure(absl::StrCat("it answers with status ", answer->status));
    absl::StatusOr<Snapshot> snapshot = ParseSnapshot(answer->body);
    if (!snapshot.ok()) return failure(snapshot.status().message());
    // A server that is stuck gives its last one again, which is no news.
    if (std::exchange(last_time_, snapshot->time) == snapshot->time) return nullptr;
    return std::make_shared<const Snapshot>(*std::move(snapshot));
  }

 private:
  Url url_;
  const Credentials credentials_;
  const absl::Duration interval_;
  SnapshotPointer first_;
  std::optional<absl::Time> last_time_;
  Clock::time_point due_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Feed>> OpenRemote(const std::string& url, Credentials credentials,
                                                 absl::Duration interval) {
  absl::StatusOr<Url> parsed = ParseUrl(url, /*needs_tls=*/!credentials.trusted_path.empty());
  if (!parsed.ok()) return parsed.status();
  auto feed = std::make_unique<RemoteFeed>(*std::move(parsed), std::move(credentials), interval);
  if (absl::Status status = feed->Start(); !status.ok()) return status;
  return feed;
}

}  // namespace accelstat
