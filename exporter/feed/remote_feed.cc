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
    error_prefix_ = absl::StrCat("cannot read ", url_.ToString(), ": ");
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
      return absl::UnavailableError(absl::StrCat(error_prefix_, cause));
    };
    const absl::StatusOr<HttpResponse> response = HttpGet(url_, credentials_);
    if (!response.ok()) return failure(response.status().message());
    if (response->status == 503 && response->body.starts_with("The first sample")) return nullptr;
    if (response->status == 401) {
      if (credentials_.token) return failure("the server refuses the token");
      return failure(credentials_.why_no_token.empty()
                         ? "the server needs a token: add --token_file=FILE"
                         : "the server needs a token, but " + credentials_.why_no_token);
    }
    if (response->status == 403 && response->body.starts_with("This route needs a valid client")) {
      return failure(credentials_.certificate_path.empty()
                         ? "the server needs a client certificate: add --tls_client_cert=FILE"
                         : "the server refuses the client certificate");
    }
    if (response->status != 200)
      return failure(absl::StrCat("the server returned status ", response->status));
    absl::StatusOr<Snapshot> snapshot = ParseSnapshot(response->body);
    if (!snapshot.ok()) return failure(snapshot.status().message());
    // A server whose sampling is stuck returns the same snapshot again.
    if (std::exchange(last_time_, snapshot->time) == snapshot->time) return nullptr;
    return std::make_shared<const Snapshot>(*std::move(snapshot));
  }

 private:
  Url url_;
  const Credentials credentials_;
  const absl::Duration interval_;
  std::string error_prefix_;
  SnapshotPointer first_;
  std::optional<absl::Time> last_time_;
  Clock::time_point due_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Feed>> OpenRemote(Url url, Credentials credentials,
                                                 absl::Duration interval) {
  auto feed = std::make_unique<RemoteFeed>(std::move(url), std::move(credentials), interval);
  if (absl::Status status = feed->Start(); !status.ok()) return status;
  return feed;
}

std::unique_ptr<Feed> MakeRemoteFeed(Url url, Credentials credentials, absl::Duration interval) {
  return std::make_unique<RemoteFeed>(std::move(url), std::move(credentials), interval);
}

}  // namespace accelstat
