// MediaTek's Genio and Dimensity chips: the APU, the Mali GPU and the DRAM's data rate.
#include <utility>

#include "platform/probe.h"
#include "platform/probes/mediatek/apu.h"
#include "platform/probes/mediatek/dram_rate.h"
#include "platform/probes/mediatek/mali.h"

namespace accelstat {
namespace mediatek {
namespace {

class MediatekProbe final : public Probe {
 public:
  explicit MediatekProbe(const ProbeContext& context)
      : os_(context.os),
        scanner_(context.scanner),
        intrusive_(context.options.intrusive),
        interval_(context.options.interval) {}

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
    apu_->Read(*scanner_, out);
    mali_->Read(*scanner_, out);
    dram_.Read(*os_, out);

    const std::shared_ptr<const ScanResult> scan = scanner_->Scan();
    if (scan->status.ok()) out.processes_unreadable = scan->unreadable;
    out.sources.push_back(DiagnoseScan(*scan));
    return out;
  }

 private:
  const std::shared_ptr<Os> os_;
  const std::shared_ptr<ProcessScanner> scanner_;
  const std::set<std::string> intrusive_;
  const absl::Duration interval_;
  RateLimiter finding_{absl::Minutes(5)};
  absl::StatusOr<Board> board_;
  std::optional<Apu> apu_;
  std::optional<Mali> mali_;
  DramRate dram_;
};

}  // namespace
}  // namespace mediatek

ProbeSpec MediatekProbeSpec() {
  // An inf_id has bits of an address above a counter, which shows how many records were lost.
  const auto is_inf_id = [](std::string_view digits) {
    return digits.size() == 16 && digits.starts_with('1');
  };
  return {.name = "mediatek",
          .families = {"apu", "gpu"},
          .device_nodes = {"/dev/apusys", "/dev/mali"},
          .intrusive_sources = {"apu_ftrace", "apu_clock", "mali_proc"},
          .redaction = {.address_requests = {"drain *", "*/aputag/*", "*/gpu_memory", "*_dump"},
                        .ends_in_counter = is_inf_id},
          .make = MakeOnLinux<mediatek::MediatekProbe>};
}

}  // namespace accelstat
