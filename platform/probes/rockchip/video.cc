#include "platform/probes/rockchip/video.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "platform/linux/board_files.h"
#include "platform/linux/runtime_pm.h"
#include "util/status.h"

namespace accelstat::rockchip {
namespace {

constexpr char kMppLoad[] = "/proc/mpp_service/load";
constexpr char kVideoBusId[] = "mpp";

// The engine class for a part of a core's name. Each is in metrics/non_model_engines.inc.
constexpr std::pair<std::string_view, const char*> kCoreClasses[] = {
    {"rkvenc", "enc"}, {"rkvdec", "dec"},        {"av1d", "av1_dec"}, {"jpege", "jpeg_enc"},
    {"jpegd", "jpeg"}, {"iep", "video_enhance"}, {"rga3", "rga3"},    {"rga", "rga2"}};

const char* ClassOfCore(std::string_view name) {
  for (const auto& [part, engine] : kCoreClasses) {
    if (absl::StrContains(name, part)) return engine;
  }
  return "video";
}

}  // namespace

absl::StatusOr<std::vector<CoreLoad>> VideoEngines::ReadCodecs() {
  const absl::StatusOr<std::string> text = ReadFile(os_, kMppLoad);
  if (!text.ok()) return text.status();
  if (absl::StrContains(*text, "load_interval")) {
    return absl::NotFoundError("the driver measures no load until load_interval is set");
  }
  std::vector<CoreLoad> cores = ParseMppLoad(*text);
  if (cores.empty()) return ParseError(kMppLoad, QuoteRedacted(*text));
  // The driver updates a load only when a task ends, so an idle core keeps its last one.
  for (CoreLoad& core : cores) {
    if (core.ratio.value_or(0) == 0) continue;
    const std::string state =
        OrEmpty(RuntimePm(os_, "/sys/bus/platform/devices/" + core.name).State());
    if (state == "suspended") {
      core.ratio = 0;
    } else if (state.empty() || state == "unsupported") {
      core.ratio.reset();
    }
  }
  return cores;
}

absl::StatusOr<std::vector<CoreLoad>> VideoEngines::ReadRga() {
  // The loads come first. No error may quote this file: see WithoutRgaClients().
  constexpr size_t kLoadBytes = 2048;
  const absl::StatusOr<std::string> text = os_.Read(kRgaLoad, 0, kLoadBytes);
  if (!text.ok()) return text.status();
  std::vector<CoreLoad> cores = ParseRgaLoad(*text);
  if (cores.empty()) return ParseError(kRgaLoad, "the file lists no core");
  return cores;
}

absl::Status VideoEngines::AddEngines(const absl::StatusOr<std::vector<CoreLoad>>& cores,
                                      DeviceReading& device) {
  std::map<std::string, std::vector<std::optional<double>>> classes;
  for (const CoreLoad& core : OrEmpty(cores)) classes[ClassOfCore(core.name)].push_back(core.ratio);
  absl::Status failure = cores.status();
  for (const auto& [name, ratios] : classes) {
    std::optional<double> sum = 0;
    for (const std::optional<double>& ratio : ratios) {
      sum = sum && ratio ? std::optional(*sum + *ratio) : std::nullopt;
    }
    if (sum) {
      const Count busy = loads_[name].Add(*sum / static_cast<double>(ratios.size()), os_.Now());
      device.engines.push_back({{name}, Basis::kSampled, {busy}});
    } else {
      failure = absl::DataLossError(
          absl::StrCat("the load of a core of ", name, " is invalid, or may be stale"));
    }
  }
  return failure;
}

void VideoEngines::Read(Readings& out) {
  DeviceReading device{.bus_id = kVideoBusId,
                       .family = kVideoKind,
                       .vendor = "rockchip",
                       .model = model_,
                       .driver = "mpp_service"};
  const absl::Status codecs = AddEngines(ReadCodecs(), device);
  const absl::Status rga = AddEngines(ReadRga(), device);
  for (auto& [name, load] : loads_) {
    if (FindEngine(device.engines, {name}) == device.engines.end()) load.Interrupt();
  }
  listed_ = listed_ || !device.engines.empty();
  if (listed_) out.devices.push_back(std::move(device));

  const BoardSources sources{out.sources, listed_ ? kVideoBusId : ""};
  sources.Add("video load", codecs, "mpp_service/load, sampled",
              "With Rockchip's kernel 6.1.84 or later: "
              "echo 1000 | sudo tee /proc/mpp_service/load_interval");
  sources.Add("2D load", rga, "rkrga/load, sampled",
              "This needs Rockchip's kernel, and debugfs at /sys/kernel/debug.");
}

}  // namespace accelstat::rockchip
