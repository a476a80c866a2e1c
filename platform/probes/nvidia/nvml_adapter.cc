// Connects Os::Query() to NVML, and keeps a call that hangs from holding up the others.
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "platform/probes/nvidia/nvml_session.h"
#include "platform/probes/nvidia/queries.h"
#include "platform/probes/nvidia/watchdog.h"

namespace accelstat::nvml {
namespace {

// Two hanging calls still leave the probe within the two seconds after which it counts as stuck.
constexpr std::chrono::milliseconds kCallTimeout(800);

// Each hanging call costs a thread, so a GPU that has this many is asked nothing more.
constexpr int kMaxHangingPerGpu = 2;

absl::Status NoAnswer(const Watchdog::Name& name) {
  return absl::DeadlineExceededError(
      absl::StrCat("NVML has not returned from the query '", name.topic, "'"));
}

class NvmlAdapter final : public LibraryAdapter {
 public:
  absl::StatusOr<ValueTree> Query(const LibraryQuery& query) override {
    const std::lock_guard lock(mutex_);
    const Watchdog::Name name{query.subject, std::string(query.topic.name)};
    // Opening can take seconds to fail each time, and its error must still reach the user.
    if (query.topic == kOpen) {
      if (auto response = watchdog_.TakeLateResponse(name)) return *std::move(response);
    }
    int of_this_gpu = 0;
    for (const Watchdog::Name& hanging : watchdog_.Hanging()) {
      // A query without a subject may load or unload the library, so it must run alone.
      if (name.subject.empty() || hanging.subject.empty()) return NoAnswer(hanging);
      if (hanging.subject != name.subject) continue;
      if (hanging.topic == name.topic || ++of_this_gpu == kMaxHangingPerGpu) {
        return NoAnswer(hanging);
      }
    }
    return watchdog_.Run(name, [session = session_, query] { return session->Answer(query); })
        .value_or(NoAnswer(name));
  }

 private:
  std::mutex mutex_;
  Watchdog watchdog_{kCallTimeout};
  const std::shared_ptr<Session> session_ = std::make_shared<Session>();
};

}  // namespace

// The SymbolFinder never unloads a library, so the session uses a SharedLibrary in its place.
const Library kLibrary{"nvml", [](const SymbolFinder&) -> std::unique_ptr<LibraryAdapter> {
                         return std::make_unique<NvmlAdapter>();
                       }};

}  // namespace accelstat::nvml
