#include "exporter/http/routes.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "exporter/http/gzip.h"
#include "exporter/web/page.h"
#include "metrics/registry.h"
#include "metrics/snapshot_json.h"

namespace accelstat {
namespace {

constexpr char kIndex[] =
    "accelstat serves:\n"
    "  /              a live page\n"
    "  /metrics       for Prometheus\n"
    "  /api/snapshot  the same as JSON, with each process\n"
    "  /api/history   the page's charts\n"
    "  /healthz       200 while it runs\n"
    "  /readyz        200 once it has a first sample\n";

Response NotReady() { return PlainResponse(503, "The first sample is not ready yet.\n"); }

Response Packed(std::string_view content_type, std::string body, const Request& request) {
  std::optional<std::string> packed = request.accepts_gzip ? Gzip(body) : std::nullopt;
  const bool gzipped = packed.has_value();
  return {.content_type = content_type,
          .body = std::make_shared<const std::string>(std::move(packed).value_or(std::move(body))),
          .gzipped = gzipped};
}

}  // namespace

Routes::Routes(SampleLoop& loop, PageHistory& history, std::shared_ptr<TokenFile> token)
    : loop_(loop),
      history_(history),
      token_(std::move(token)),
      metrics_("text/plain; version=0.0.4; charset=utf-8",
               [](const auto& snapshot) { return Registry(snapshot).Text(); }),
      json_("application/json", [](const auto& snapshot) { return ToJson(*snapshot); }) {}

Response Routes::Answer(const Request& request) {
  if (request.path == "/healthz") return PlainResponse(200, "ok\n");
  if (request.path == "/readyz") return loop_.Latest() ? PlainResponse(200, "ok\n") : NotReady();
  if (request.path == "/")
    return Packed("text/html; charset=utf-8", std::string(LivePage()), request);
  if (token_ && !CarriesToken(request.authorization, *token_->Get())) {
    return PlainResponse(401, "This needs the header Authorization: Bearer TOKEN\n");
  }
  if (request.path == "/metrics") return metrics_.Of(loop_.Fresh(), request.accepts_gzip);
  if (request.path == "/api/snapshot") return json_.Of(loop_.Fresh(), request.accepts_gzip);
  if (request.path == "/api/history") return HistoryAnswer(request);
  return PlainResponse(404, kIndex);
}

Response Routes::HistoryAnswer(const Request& request) {
  double after = 0;
  std::string_view query = request.query;
  if (!query.empty() &&
      !(absl::ConsumePrefix(&query, "after=") && absl::SimpleAtod(query, &after))) {
    return PlainResponse(400, "The only parameter is after=UNIX_SECONDS.\n");
  }
  loop_.Fresh();
  return Packed("application/json", history_.ToJson(after, loop_.longest_gap()), request);
}

Response Routes::View::Of(const std::shared_ptr<const Snapshot>& snapshot, bool gzip) {
  if (!snapshot) return NotReady();
  const std::lock_guard lock(mutex_);
  if (rendered_.lock() != snapshot) {
    rendered_ = snapshot;
    plain_ = std::make_shared<const std::string>(render_(snapshot));
    gzipped_.reset();
  }
  if (gzip && !gzipped_) {
    if (auto packed = Gzip(*plain_))
      gzipped_ = std::make_shared<const std::string>(*std::move(packed));
  }
  gzip = gzip && gzipped_;
  return {.content_type = content_type_, .body = gzip ? gzipped_ : plain_, .gzipped = gzip};
}

}  // namespace accelstat
