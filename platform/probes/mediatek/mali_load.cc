#include "platform/probes/mediatek/mali_load.h"

#include <utility>

#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "platform/probes/mediatek/sources.h"

namespace accelstat::mediatek {
namespace {

constexpr char kDvfsPath[] = "/sys/kernel/debug/mali0/dvfs_utilization";

}  // namespace

absl::StatusOr<double> MaliLoad::ReadRatio(Os& os, const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(os, path);
  if (!text.ok()) return text.status();
  if (path != kDvfsPath) {
    if (const std::optional<double> ratio = ParseLoad(*text)) return *ratio;
    return Unparsed(path, *text);
  }
  const std::optional<DvfsTimes> times = ParseDvfsTimes(*text);
  if (!times) return Unparsed(path, *text);
  const std::optional<DvfsTimes> last = std::exchange(last_times_, times);
  if (!last) load_.Interrupt();
  const double busy = static_cast<uint32_t>(times->busy - last.value_or(*times).busy);
  const double idle = static_cast<uint32_t>(times->idle - last.value_or(*times).idle);
  return busy > 0 ? busy / (busy + idle) : 0;  // Neither moves while the GPU is off.
}

void MaliLoad::Read(Os& os, const std::string& folder, bool slept_through, DeviceReading& device,
                    std::vector<Source>& sources) {
  std::vector<std::string> paths = {"/sys/kernel/ged/hal/gpu_utilization",
                                    "/sys/kernel/debug/ged/hal/gpu_utilization",
                                    "/sys/module/ged/parameters/gpu_loading", kDvfsPath};
  if (!folder.empty()) paths.insert(paths.begin(), folder + "/gpu_utilization");
  if (may_disturb_) {
    paths.insert(paths.end(), {"/proc/mtk_mali/utilization", "/proc/mtk_mali/gpu_utilization"});
  }
  absl::Status failure = absl::NotFoundError("the driver has no file of its load");
  for (const std::string& path : paths) {
    const absl::StatusOr<double> ratio = ReadRatio(os, path);
    KeepWorst(failure, ratio.status());
    if (!ratio.ok()) continue;
    if (path != kDvfsPath) last_times_.reset();
    device.engines = {{{"gpu"},
                       path == kDvfsPath ? Basis::kMeasured : Basis::kSampled,
                       {load_.Add(slept_through ? 0 : *ratio, os.Now())}}};
    sources.push_back(DiagnoseOnBoard("busy time", absl::OkStatus(), path, "", device.bus_id));
    if (absl::IsDataLoss(failure)) {
      sources.push_back(DiagnoseOnBoard("a better load file", failure, "", "", device.bus_id));
    }
    return;
  }
  load_.Interrupt();
  last_times_.reset();
  const char* const cure =
      may_disturb_
          ? ""
          : "Where /proc/mtk_mali is, try --intrusive=mali_proc. It disturbs the GPU's governor.";
  sources.push_back(DiagnoseOnBoard("busy time", failure, "", cure, device.bus_id));
}

}  // namespace accelstat::mediatek
