// Reads MediaTek's Genio and Dimensity chips: the APU, the Mali GPU and the DRAM's data rate.
#include <utility>

#include "platform/probe.h"
#include "platform/probes/mediatek/apu.h"
#include "platform/probes/mediatek/dram_rate.h"
#include "platform/probes/mediatek/mali_files.h"

namespace accelstat {
namespace mediatek {
namespace {

class MediatekProbe final : public Probe {
 public:
  explicit MediatekProbe(ProbeContext context) : context_(std::move(context)) {}

  Readings Read() override {
    Os& os = *context_.os;
    if (discovery_.Due(os.Now())) Discover(os);
    Readings out{.present = board_.ok()};
    BoardSources{out.sources}.Add("MediaTek chip", board_.status(), OrEmpty(board_).name);
    if (!board_.ok()) return out;
    apu_->Read(*context_.scanner, out);
    mali_->Read(*context_.scanner, /*has_service=*/board_->android, out);
    dram_.Read(os, out);

    const std::shared_ptr<const ScanResult> scan = context_.scanner->Scan();
    if (scan->status.ok()) out.processes_unreadable = scan->unreadable;
    out.sources.push_back(DiagnoseScan(*scan));
    return out;
  }

 private:
  void Discover(Os& os) {
    if (board_.ok()) {
      // A check that failed counts as Android, so it is repeated.
      board_->android = board_->android && MayBeAndroid(os);
      return;
    }
    board_ = ReadBoard(os);
    if (!board_.ok()) return;
    const ProbeOptions& options = context_.options;
    apu_.emplace(os, *board_, options);
    mali_.emplace(os, board_->name + " Mali", MaliFiles(options.intrusive.contains("mali_proc")),
                  options.interval);
  }

  const ProbeContext context_;
  RateLimiter discovery_{absl::Minutes(5)};
  absl::StatusOr<Board> board_;
  std::optional<Apu> apu_;
  std::optional<mali::Gpu> mali_;
  DramRate dram_;
};

}  // namespace
}  // namespace mediatek

ProbeSpec MediatekProbeSpec() {
  // An inf_id is part of an address followed by a counter, which shows how many records were lost.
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
