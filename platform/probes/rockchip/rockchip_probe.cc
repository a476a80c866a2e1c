// Reads Rockchip's RK35xx and RV11xx chips: the NPU, the Mali GPU, the video engines and the DRAM.

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "platform/linux/mali/gpu.h"
#include "platform/linux/sysfs.h"
#include "platform/probe.h"
#include "platform/probes/rockchip/npu.h"
#include "platform/probes/rockchip/video.h"
#include "util/parse.h"
#include "util/rate_limiter.h"
#include "util/status.h"

namespace accelstat {
namespace rockchip {
namespace {

// Reading it takes a new sample, and so shortens the window by which the governor sets the clock.
constexpr char kMaliDevfreqSource[] = "mali_devfreq";

// Returns a name such as RK3588 from a device tree's `compatible` list, or "" for any other chip.
std::string ChipName(std::string_view compatible) {
  for (std::string_view name : absl::StrSplit(compatible, '\0')) {
    if (!absl::ConsumePrefix(&name, "rockchip,")) continue;
    if (name.starts_with("rk35") || name.starts_with("rv11")) {
      return absl::AsciiStrToUpper(name.substr(0, name.find('-')));
    }
  }
  return "";
}

mali::BoardFiles MaliFilesOfBoard(bool may_read_devfreq) {
  const auto load_files = [may_read_devfreq](const std::string& folder) {
    std::vector<NumberFile> files = {{mali::kDvfsCounters}};
    if (may_read_devfreq && !folder.empty()) {
      files.push_back(
          {absl::StrCat("/sys/class/devfreq/", BaseName(folder), "/load"), ParseDevfreqLoad});
    }
    return files;
  };
  return {
      .device_suffixes = {".gpu", ".gpu-mali"},
      .load = load_files,
      .if_no_load = "--intrusive=mali_devfreq reads devfreq's load, which disturbs its governor."};
}

class RockchipProbe final : public Probe {
 public:
  explicit RockchipProbe(ProbeContext context) : context_(std::move(context)) {}

  Readings Read() override {
    if ((mali_ ? rediscovery_ : discovery_).Due(os_.Now())) Discover();
    // Loads are samples, which must be taken in every interval.
    Readings out{.present = mali_.has_value(), .can_wait = !mali_};
    if (!mali_ || !video_) return out;

    const std::shared_ptr<const ScanResult> scan = context_.scanner->Scan();
    if (scan->status.ok()) out.processes_unreadable = scan->unreadable;
    out.sources.push_back(DiagnoseScan(*scan));
    if (npu_) {
      npu_->Read(*scan, out);
    } else {
      BoardSources{out.sources}.Add("NPU", why_no_npu_, "",
                                    "Enable the NPU in the kernel and in the device tree.");
    }
    mali_->Read(*context_.scanner, /*has_service=*/false, out);
    video_->Read(out);
    // Release 0.1.0 listed only the GPUs that the drm probe finds, and their names stay.
    for (DeviceReading& device : out.devices) device.numbered_last = true;
    ReadDramClock(out);
    return out;
  }

 private:
  void Discover() {
    const absl::StatusOr<NpuLayout> layout = FindNpu(os_, context_.drm_devices->Get().devices);
    if (!mali_) {
      // A container may hide the device tree.
      chip_ = ChipName(OrEmpty(ReadDeviceTreeCompatible(os_)));
      if (chip_.empty() && !layout.ok()) return;
      if (chip_.empty()) chip_ = "Rockchip";
      const ProbeOptions& options = context_.options;
      mali_.emplace(os_, chip_ + " Mali",
                    MaliFilesOfBoard(options.intrusive.contains(kMaliDevfreqSource)),
                    options.interval);
      video_.emplace(os_, chip_ + " video and 2D");
    }
    why_no_npu_ = layout.status();
    if (absl::IsNotFound(layout.status())) npu_.reset();
    if (layout.ok() && (!npu_ || npu_->layout() != *layout)) {
      npu_.emplace(os_, chip_ + " NPU", *layout);
    }
  }

  void ReadDramClock(Readings& out) {
    const absl::StatusOr<Clock> clock = ReadDevfreq(os_, "/sys/class/devfreq/dmc");
    if (clock.ok()) out.host.emplace().gauges.dram_frequency_hertz = clock->hertz;
    BoardSources{out.sources}.Add("DRAM clock", clock.status(), "devfreq",
                                  "The kernel has no driver for the memory controller.");
  }

  const ProbeContext context_;
  Os& os_ = *context_.os;
  RateLimiter discovery_{absl::Minutes(5)};
  RateLimiter rediscovery_{absl::Seconds(30)};  // The NPU's driver may be a module.
  std::string chip_;
  absl::Status why_no_npu_;
  std::optional<Npu> npu_;
  std::optional<mali::Gpu> mali_;
  std::optional<VideoEngines> video_;
};

void RedactRgaClients(std::string_view request, std::string& response) {
  if (absl::StrContains(request, kRgaLoad)) response.resize(WithoutRgaClients(response).size());
}

}  // namespace
}  // namespace rockchip

ProbeSpec RockchipProbeSpec() {
  return {
      .name = "rockchip",
      .families = {"npu", "gpu"},
      .device_nodes = {"/dev/rknpu", "/dev/mali"},
      .intrusive_sources = {rockchip::kMaliDevfreqSource},
      .redaction = {.address_requests = {"*/gpu_memory"}, .rewrite = rockchip::RedactRgaClients},
      .make = MakeOnLinux<rockchip::RockchipProbe>};
}

}  // namespace accelstat
