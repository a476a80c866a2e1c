#include "platform/process/watch_probe.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace accelstat {
namespace {

class WatchProbe final : public Probe {
 public:
  explicit WatchProbe(std::shared_ptr<ProcessWalk> walk) : walk_(std::move(walk)) {}

  Readings Read() override {
    const std::shared_ptr<const WalkResult> walk = walk_->Walk();
    if (!walk->status.ok()) return {.failed = true, .sources = {DiagnoseWalk(*walk)}};
    Readings readings{.present = true};
    for (const FollowedProcess& process : walk->processes) {
      if (process.owner.watched) readings.owners.push_back(process.owner);
    }
    readings.sources.push_back(
        {.name = "--watch", .detail = absl::StrCat("processes found: ", readings.owners.size())});
    return readings;
  }

 private:
  std::shared_ptr<ProcessWalk> walk_;
};

}  // namespace

std::unique_ptr<Probe> MakeWatchProbe(std::shared_ptr<ProcessWalk> walk) {
  return std::make_unique<WatchProbe>(std::move(walk));
}

}  // namespace accelstat
