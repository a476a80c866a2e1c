// The HTTP routes of `serve`.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "exporter/http/message.h"
#include "exporter/http/page_history.h"
#include "exporter/http/token.h"
#include "metrics/snapshot.h"
#include "platform/sampler/sample_loop.h"

namespace accelstat {

// One thread may call Answer(), while one other makes the slow responses.
class Routes {
 public:
  // `token` may be null.
  Routes(SampleLoop& loop, PageHistory& history, std::shared_ptr<TokenFile> token);

  Reply Answer(const Request& request);

 private:
  // The latest body of a route, which is rendered once however many clients request it.
  class CachedBody {
   public:
    explicit CachedBody(std::string_view content_type) : content_type_(content_type) {}

    // Calls `render` unless the latest call had the same snapshot and parameter.
    Response Get(const std::shared_ptr<const Snapshot>& snapshot, double parameter, bool gzip,
                 absl::FunctionRef<std::string()> render);

   private:
    const std::string_view content_type_;
    std::weak_ptr<const Snapshot> snapshot_;
    double parameter_ = 0;
    std::shared_ptr<const std::string> plain_;
    std::shared_ptr<const std::string> gzipped_;
  };

  std::optional<Response> Refusal(const Request& request);
  using Renderer = std::function<std::string(const std::shared_ptr<const Snapshot>&)>;
  SlowResponse SnapshotReply(const Request& request, CachedBody& cache, Renderer render);
  Reply HistoryReply(const Request& request);

  SampleLoop& loop_;
  PageHistory& history_;
  std::shared_ptr<TokenFile> token_;
  CachedBody page_{"text/html; charset=utf-8"};
  CachedBody metrics_{"text/plain; version=0.0.4; charset=utf-8"};
  CachedBody json_{"application/json"};
  CachedBody json_with_summary_{"application/json"};
  CachedBody charts_{"application/json"};
};

}  // namespace accelstat
