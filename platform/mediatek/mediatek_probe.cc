#include "platform/mediatek/mediatek_probe.h"

#include <utility>

#include "platform/mediatek/apu.h"
#include "platform/mediatek/dram_rate.h"
#include "platform/mediatek/mali.h"

namespace accelstat {
namespace mediatek {
namespace {

class MediatekProbe final : public Probe {
 public:
  MediatekProbe(std::shared_ptr<Os> os, std::shared_ptr<ProcessWalk> walk,
                std::set<std::string> intrusive, absl::Duration interval)
      : os_(std::move(os)),
        walk_(std::move(walk)),
        intrusive_(std::move(intrusive)),
        interval_(interval) {}

  Readings Read() override {
    if (!board_.ok() && finding_.Due(os_->Now())) {
      board_ = ReadBoard(*os_);
      if (board_.ok()) {
        apu_.emplace(*os_, *board_, intrusive_, interval_);
        mali_.emplace(*os_, *board_, intrusive_.contains("mali_proc"), interval_);
      }
    }
    Readings out{.present = board_.ok(),
                 .sources = {DiagnoseOnBoard("MediaTek chip", board_.status(),
                                             board_.ok() ? board_->name : "", "", "")}};
    if (!board_.ok()) return out;
    apu_->Read(*walk_, out);
    mali_->Read(*walk_, out);
    dram_.Read(*os_, out);

    const std::shared_ptr<const WalkResult> walk = walk_->Walk();
    if (walk->status.ok()) out.processes_unreadable = walk->unreadable;
    out.sources.push_back(DiagnoseWalk(*walk));
    return out;
  }

 private:
  const std::shared_ptr<Os> os_;
  const std::shared_ptr<ProcessWalk> walk_;
  const std::set<std::string> intrusive_;
  const absl::Duration interval_;
  Every finding_{absl::Minutes(5)};
  absl::StatusOr<Board> board_;
  std::optional<Apu> apu_;
  std::optional<Mali> mali_;
  DramRate dram_;
};

}  // namespace
}  // namespace mediatek

std::unique_ptr<Probe> MakeMediatekProbe(std::shared_ptr<Os> os, std::shared_ptr<ProcessWalk> walk,
                                         std::set<std::string> intrusive, absl::Duration interval) {
  return std::make_unique<mediatek::MediatekProbe>(std::move(os), std::move(walk),
                                                   std::move(intrusive), interval);
}

}  // namespace accelstat
