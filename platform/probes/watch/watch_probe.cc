// Reports the processes that --watch names, whether or not they have a device open.
#include "absl/strings/str_cat.h"
#include "platform/probe.h"

namespace accelstat {
namespace {

class WatchProbe final : public Probe {
 public:
  explicit WatchProbe(const ProbeContext& context) : scanner_(context.scanner) {}

  Readings Read() override {
    const std::shared_ptr<const ScanResult> scan = scanner_->Scan();
    if (!scan->status.ok()) return {.failed = true, .sources = {DiagnoseScan(*scan)}};
    Readings readings{.present = true};
    for (const FollowedProcess& process : scan->processes) {
      if (process.owner.watched) readings.owners.push_back(process.owner);
    }
    readings.sources.push_back(
        {.name = "--watch", .detail = absl::StrCat("processes found: ", readings.owners.size())});
    return readings;
  }

 private:
  std::shared_ptr<ProcessScanner> scanner_;
};

}  // namespace

ProbeSpec LinuxWatchProbeSpec() {
  return {.name = "process", .selectable = false, .make = [](const ProbeContext& context) {
            return context.options.watch.empty() ? nullptr : MakeOnLinux<WatchProbe>(context);
          }};
}

}  // namespace accelstat
