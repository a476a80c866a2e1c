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
    "  /healthz       200 while accelstat runs\n"
    "  /readyz        200 once the first sample is ready\n";

Response NotReady() { return PlainResponse(503, "The first sample is not ready yet.\n"); }

Response MaybeGzipped(std::string_view content_type, std::string body, const Request& request) {
  std::optional<std::string> compressed = request.accepts_gzip ? Gzip(body) : std::nullopt;
  const bool gzipped = compressed.has_value();
  return {
      .content_type = content_type,
      .body = std::make_shared<const std::string>(std::move(compressed).value_or(std::move(body))),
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
    return MaybeGzipped("text/html; charset=utf-8", std::string(LivePage()), request);
  if (token_ && !CarriesToken(request.authorization, *token_->Get())) {
    return PlainResponse(401, "This route needs the header Authorization: Bearer TOKEN\n");
  }
  if (request.path == "/metrics") return metrics_.Get(loop_.Fresh(), request.accepts_gzip);
  if (request.path == "/api/snapshot") return json_.Get(loop_.Fresh(), request.accepts_gzip);
  if (request.path == "/api/history") return HistoryResponse(request);
  return PlainResponse(404, kIndex);
}

Response Routes::HistoryResponse(const Request& request) {
  double after = 0;
  std::string_view query = request.query;
  if (!query.empty() &&
      !(absl::ConsumePrefix(&query, "after=") && absl::SimpleAtod(query, &after))) {
    return PlainResponse(400, "The only parameter is after=UNIX_SECONDS.\n");
  }
  loop_.Fresh();
  return MaybeGzipped("application/json", history_.ToJson(after, loop_.longest_gap()), request);
}

Response Routes::CachedBody::Get(const std::shared_ptr<const Snapshot>& snapshot, bool gzip) {
  if (!snapshot) return NotReady();
  const std::lock_guard lock(mutex_);
  if (rendered_.lock() != snapshot) {
    rendered_ = snapshot;
    plain_ = std::make_shared<const std::string>(render_(snapshot));
    gzipped_.reset();
  }
  if (gzip && !gzipped_) {
    if (auto compressed = Gzip(*plain_))
      gzipped_ = std::make_shared<const std::string>(*std::move(compressed));
  }
  gzip = gzip && gzipped_;
  return {.content_type = content_type_, .body = gzip ? gzipped_ : plain_, .gzipped = gzip};
}

}  // namespace accelstat
