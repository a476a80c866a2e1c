#include "exporter/http/routes.h"

#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "exporter/http/gzip.h"
#include "exporter/http/process_metrics.h"
#include "exporter/views/page_summary.h"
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

// Counts SampleLoop's limits from the request's arrival. So requests that queue up share one
// sample, and their waits do not add up.
std::shared_ptr<const Snapshot> FreshSince(SampleLoop& loop,
                                           std::chrono::steady_clock::time_point arrived) {
  using std::chrono::milliseconds;
  const auto queued = std::chrono::ceil<milliseconds>(std::chrono::steady_clock::now() - arrived);
  return loop.Fresh(/*max_age=*/milliseconds(100) + queued,
                    /*max_wait=*/milliseconds(250) - queued);
}

// A slow reader keeps its body for long, so the body must hold no spare memory.
std::shared_ptr<const std::string> Share(std::string body) {
  body.shrink_to_fit();
  return std::make_shared<const std::string>(std::move(body));
}

}  // namespace

Routes::Routes(SampleLoop& loop, PageHistory& history, std::shared_ptr<TokenFile> token)
    : loop_(loop), history_(history), token_(std::move(token)) {}

Reply Routes::Answer(const Request& request) {
  if (request.path == "/healthz") return PlainResponse(200, "ok\n");
  if (request.path == "/readyz") return loop_.Latest() ? PlainResponse(200, "ok\n") : NotReady();
  if (request.path == "/") {
    return page_.Get(nullptr, 0, request.accepts_gzip, [] { return std::string(LivePage()); });
  }
  if (std::optional<Response> refusal = Refusal(request)) return *std::move(refusal);
  if (request.path == "/metrics") {
    return SnapshotReply(request, metrics_, [](const auto& snapshot) {
      return Registry(snapshot).Text() + ProcessMetricsText();
    });
  }
  if (request.path == "/api/snapshot" && request.query == "summary") {
    return SnapshotReply(request, json_with_summary_, [this](const auto& snapshot) {
      return ToJsonWithSummary(*snapshot, history_.Warnings());
    });
  }
  if (request.path == "/api/snapshot") {
    return SnapshotReply(request, json_, [](const auto& snapshot) { return ToJson(*snapshot); });
  }
  if (request.path == "/api/history") return HistoryReply(request);
  return PlainResponse(404, kIndex);
}

std::optional<Response> Routes::Refusal(const Request& request) {
  if (!request.client_certificate.ok()) {
    return PlainResponse(403, absl::StrCat("This route needs a valid client certificate: ",
                                           request.client_certificate.message(), ".\n"));
  }
  if (token_ && !CarriesToken(request.authorization, *token_->Get())) {
    return PlainResponse(401, "This route needs the header Authorization: Bearer TOKEN\n");
  }
  return std::nullopt;
}

SlowResponse Routes::SnapshotReply(const Request& request, CachedBody& cache, Renderer render) {
  const auto arrived = std::chrono::steady_clock::now();
  return {.make = [this, &cache, render = std::move(render), arrived, gzip = request.accepts_gzip] {
    const std::shared_ptr<const Snapshot> snapshot = FreshSince(loop_, arrived);
    return snapshot ? cache.Get(snapshot, 0, gzip, [&] { return render(snapshot); }) : NotReady();
  }};
}

Reply Routes::HistoryReply(const Request& request) {
  double after = 0;
  std::string_view query = request.query;
  if (!query.empty() &&
      !(absl::ConsumePrefix(&query, "after=") && absl::SimpleAtod(query, &after))) {
    return PlainResponse(400, "The only parameter is after=UNIX_SECONDS.\n");
  }
  const auto arrived = std::chrono::steady_clock::now();
  const auto make = [this, after, arrived, gzip = request.accepts_gzip] {
    return charts_.Get(FreshSince(loop_, arrived), after, gzip,
                       [&] { return history_.ToJson(after, loop_.longest_gap()); });
  };
  // Each client can ask for a different body, so there is no bound on the work for this route.
  return SlowResponse{.make = make, .low_priority = true};
}

Response Routes::CachedBody::Get(const std::shared_ptr<const Snapshot>& snapshot, double parameter,
                                 bool gzip, absl::FunctionRef<std::string()> render) {
  if (!plain_ || snapshot_.lock() != snapshot || parameter_ != parameter) {
    snapshot_ = snapshot;
    parameter_ = parameter;
    plain_ = gzipped_ = nullptr;  // Frees their memory for the new body.
    plain_ = Share(render());
  }
  if (gzip && !gzipped_) {
    if (std::optional<std::string> compressed = Gzip(*plain_)) {
      gzipped_ = Share(*std::move(compressed));
    }
  }
  gzip = gzip && gzipped_;
  return {.content_type = content_type_, .body = gzip ? gzipped_ : plain_, .gzipped = gzip};
}

}  // namespace accelstat
