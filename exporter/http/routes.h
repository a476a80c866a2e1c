// The HTTP routes of `serve`.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "exporter/http/page_history.h"
#include "exporter/http/server.h"
#include "exporter/http/token.h"
#include "metrics/snapshot.h"
#include "platform/sampler/sample_loop.h"

namespace accelstat {

// Thread-safe.
class Routes {
 public:
  // `token` may be null.
  Routes(SampleLoop& loop, PageHistory& history, std::shared_ptr<TokenFile> token);

  Response Answer(const Request& request);

 private:
  // One format of the snapshot. Each snapshot is rendered once, however many clients request it.
  class CachedBody {
   public:
    using Render = std::string (*)(const std::shared_ptr<const Snapshot>&);
    CachedBody(std::string_view content_type, Render render)
        : content_type_(content_type), render_(render) {}

    Response Get(const std::shared_ptr<const Snapshot>& snapshot, bool gzip);

   private:
    const std::string_view content_type_;
    const Render render_;
    std::mutex mutex_;
    std::weak_ptr<const Snapshot> rendered_;
    std::shared_ptr<const std::string> plain_;
    std::shared_ptr<const std::string> gzipped_;
  };

  Response HistoryResponse(const Request& request);

  SampleLoop& loop_;
  PageHistory& history_;
  std::shared_ptr<TokenFile> token_;
  CachedBody metrics_;
  CachedBody json_;
};

}  // namespace accelstat
