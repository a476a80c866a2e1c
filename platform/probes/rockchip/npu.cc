#include "platform/probes/rockchip/npu.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/linux/interrupts.h"
#include "platform/linux/runtime_pm.h"
#include "platform/linux/sysfs.h"
#include "platform/probes/rockchip/load_files.h"
#include "util/parse.h"
#include "util/status.h"

namespace accelstat::rockchip {
namespace {

constexpr char kVendorDriver[] = "RKNPU";
constexpr char kMainlineDriver[] = "rocket";
constexpr char kMainlineParent[] = "rknn";  // A stand-in device: see rocket_drv.c.

// How long each driver keeps an idle NPU powered: see rknpu_drv.c and rocket_core.c.
constexpr double kVendorWakeSeconds = 3;
constexpr double kMainlineWakeSeconds = 0.05;

// The load is that of the last finished window of a second, so work shows up to two seconds later.
constexpr double kLoadDelaySeconds = 2;

// Each job ends with an interrupt. A load that lasts this long without one is that of a hung job.
constexpr absl::Duration kHungAfter = absl::Seconds(10);

std::string PlatformFolder(std::string_view name) {
  return absl::StrCat("/sys/bus/platform/devices/", name);
}

std::set<std::string> MainlineNodes(Os& os) {
  std::set<std::string> nodes;
  for (const std::string& name : OrEmpty(ListNumbered(os, "/sys/class/accel", "accel"))) {
    const std::string parent = OrEmpty(os.ReadLink("/sys/class/accel/" + name + "/device"));
    if (BaseName(parent) == kMainlineParent) nodes.insert("/dev/accel/" + name);
  }
  return nodes;
}

}  // namespace

absl::StatusOr<NpuLayout> FindNpu(Os& os, const std::vector<DrmDevice>& drm_devices) {
  absl::Status failure = absl::NotFoundError("neither RKNPU nor rocket is bound to an NPU");
  for (const char* driver : {kVendorDriver, kMainlineDriver}) {
    const auto folders =
        FindBySuffix(os, absl::StrCat("/sys/bus/platform/drivers/", driver), {".npu"});
    KeepWorst(failure, folders.status());
    if (!folders.ok()) continue;
    NpuLayout layout{.driver = driver};
    for (const std::string& folder : *folders) layout.names.emplace_back(BaseName(folder));
    if (layout.driver == kMainlineDriver) {
      layout.bus_id = kMainlineParent;
      layout.nodes = MainlineNodes(os);
      return layout;
    }
    layout.bus_id = layout.names.front();
    layout.nodes = {"/dev/rknpu"};
    for (const DrmDevice& device : drm_devices) {
      if (device.driver == driver) layout.nodes.insert(device.nodes.begin(), device.nodes.end());
    }
    return layout;
  }
  return failure;
}

Npu::Npu(Os& os, std::string model, NpuLayout layout)
    : os_(os), model_(std::move(model)), layout_(std::move(layout)) {}

bool Npu::ReadAwakeTime(DeviceReading& device, const BoardSources& sources) {
  absl::Status failure;
  bool suspended = true;
  for (size_t core = 0; core < layout_.names.size(); ++core) {
    const RuntimePm power(os_, PlatformFolder(layout_.names[core]));
    suspended = suspended && OrEmpty(power.State()) == "suspended";
    const absl::StatusOr<Count> awake = power.AwakeTime();
    KeepWorst(failure, awake.status());
    if (awake.ok())
      device.awake[layout_.names.size() > 1 ? absl::StrCat("core", core) : ""] = *awake;
  }
  // The cores that can be read do not prove that the others slept.
  device.accounting.awake_misses_work = !failure.ok() && !device.awake.empty();
  sources.Add("awake time", failure, "runtime PM");
  return suspended;
}

absl::Status Npu::AddInterrupts(DeviceReading& device) {
  const std::optional<uint64_t> before = std::exchange(interrupts_, std::nullopt);
  const absl::StatusOr<Count> count = ReadInterrupts(
      os_, {.device = "NPU", .suffixes = {layout_.names.begin(), layout_.names.end()}});
  if (!count.ok()) return count.status();
  interrupts_ = count->raw;
  if (interrupts_ != before) last_progress_ = count->time;
  device.interrupts = *count;
  device.accounting.interrupt_per_job = true;
  return absl::OkStatus();
}

absl::Status Npu::ReadLoad(bool suspended, DeviceReading& device) {
  if (layout_.driver == kMainlineDriver) {
    return absl::NotFoundError("the mainline driver, rocket, reports no load");
  }
  absl::Status failure;
  std::vector<std::optional<double>> ratios;
  for (const char* path : {"/sys/kernel/debug/rknpu/load", "/proc/rknpu/load"}) {
    const absl::Status status = Store(ReadBoardFile(os_, path, ParseNpuLoad), ratios);
    if (status.ok()) break;
    KeepWorst(failure, status);
  }
  const Instant now = os_.Now();
  const bool is_busy = absl::c_any_of(ratios, [](std::optional<double> one) { return one > 0; });
  if (!is_busy) last_progress_ = now;
  if (is_busy && !suspended && interrupts_ && now - last_progress_ > kHungAfter) {
    ratios.clear();
    failure = absl::DataLossError("the load is stuck: no job has ended for 10 s, so one has hung");
  } else if (!ratios.empty()) {
    failure = absl::OkStatus();
  }

  loads_.resize(std::max(loads_.size(), ratios.size()));
  for (size_t core = 0; core < loads_.size(); ++core) {
    const std::optional<double> ratio = core < ratios.size() ? ratios[core] : std::nullopt;
    if (!ratio) loads_[core].Interrupt();
    if (ratios.empty()) continue;
    EngineReading& engine = device.engines.emplace_back(
        EngineReading{{"npu", static_cast<int>(core)}, Basis::kSampled});
    if (ratio) {
      // The NPU powers off after its last window has shown, so a load that remains is stale.
      engine.busy = {loads_[core].Add(suspended ? 0 : *ratio, now)};
    } else {
      failure = absl::DataLossError(
          absl::StrCat("the driver's load for core ", core, " is missing or over 100%"));
    }
  }
  device.accounting.busy_misses_work =
      !ratios.empty();  // It is rounded down to a whole percentage.
  device.accounting.delay_seconds = ratios.empty() ? 0 : kLoadDelaySeconds;
  return failure;
}

absl::Status Npu::ReadClock(bool suspended, DeviceReading& device) {
  absl::StatusOr<Clock> clock = ReadDevfreq(os_, "/sys/class/devfreq/" + layout_.names.front());
  if (!clock.ok()) return clock.status();
  clock->name = "npu";
  if (suspended) clock->hertz.reset();  // devfreq keeps the last frequency.
  device.clocks = {*clock};
  return suspended ? absl::NotFoundError("the NPU is powered off") : absl::OkStatus();
}

void Npu::AddHolders(const ScanResult& scan, Readings& out) {
  for (const FollowedProcess& process : scan.processes) {
    const auto is_npu = [&](const Descriptor& descriptor) {
      if (!descriptor.node.starts_with("/dev/dri/")) return layout_.nodes.contains(descriptor.node);
      // A container may give the NPU's render node another number.
      const std::string link = absl::StrCat(process.folder, "/fd/", descriptor.number);
      return layout_.nodes.contains(NodeInSysfs(os_, link, descriptor.node));
    };
    if (absl::c_any_of(process.descriptors, is_npu)) {
      holders_.AddClient(process, layout_.bus_id, os_.Now(), out);
    }
  }
  holders_.AddOwners(scan, out);
}

void Npu::Read(const ScanResult& scan, Readings& out) {
  const BoardSources sources{out.sources, layout_.bus_id};
  const bool mainline = layout_.driver == kMainlineDriver;
  DeviceReading device{.bus_id = layout_.bus_id,
                       .family = "npu",
                       .vendor = "rockchip",
                       .model = model_,
                       .driver = layout_.driver,
                       .numbered_last = true};
  device.accounting.users_hidden = !scan.status.ok();
  device.accounting.wake_seconds = mainline ? kMainlineWakeSeconds : kVendorWakeSeconds;

  const bool suspended = ReadAwakeTime(device, sources);
  sources.Add("interrupts", AddInterrupts(device), "/proc/interrupts; each job raises one");
  sources.Add("busy time", ReadLoad(suspended, device), "rknpu/load, sampled",
              mainline ? "Awake time is a close upper bound with this driver."
                       : "Mount debugfs, also in a container: /sys/kernel/debug. The driver must "
                         "be 0.7.2 or later.");
  sources.Add("clock", ReadClock(suspended, device), "devfreq");
  sources.Add("temperature", Store(zones_.Read(os_), device.temperatures_celsius), "thermal zones");
  for (const char* name : {"time per process", "memory per process", "memory", "power"}) {
    sources.Add(name, absl::NotFoundError("the NPU's driver does not report it"));
  }
  out.devices.push_back(std::move(device));
  AddHolders(scan, out);
}

}  // namespace accelstat::rockchip
