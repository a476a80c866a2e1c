#include "platform/probes/intel/gpu.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/linux/drm/identity.h"
#include "platform/os/files.h"
#include "platform/probes/intel/vram.h"

namespace accelstat {
namespace {

// Our own reads wake a GT for moments. Only a share well above that is someone's work.
constexpr double kWorkingShare = 0.1;

constexpr std::string_view kNewerKernel = "It needs a newer kernel, or this GPU has none.";

bool ShowsWork(const Count& idle_before, const Count& idle) {
  if (idle.epoch != idle_before.epoch || idle.raw < idle_before.raw) return false;
  const double idle_seconds = static_cast<double>(idle.raw - idle_before.raw) * idle.rule.unit;
  return idle_seconds < (1 - kWorkingShare) * absl::ToDoubleSeconds(idle.time - idle_before.time);
}

}  // namespace

IntelGpu::IntelGpu(Os& os, SleepGuard& guard, const DrmDevice& device, bool use_xe_pmu)
    : os_(os),
      guard_(guard),
      device_(device),
      identity_(Identity(os, device)),
      first_epoch_(absl::ToInt64Nanoseconds(os.Now())),
      use_pmu_(device.driver == "i915" || use_xe_pmu),
      virtual_function_(os.ReadLink(device.folder + "/device/physfn").ok()),
      integrated_(device.bus_id.starts_with("0000:00:02.") &&
                  absl::IsNotFound(os.List(device.folder + "/device/hwmon").status())) {}

Source IntelGpu::Report(const char* name, const absl::Status& status, Advice advice) const {
  if (virtual_function_) advice.if_absent = "An SR-IOV function has none: see its physical GPU.";
  return Diagnose(name, status, advice, device_.bus_id);
}

absl::Status IntelGpu::ReadClocks(DeviceReading& values) const {
  absl::Status failure = gts_found_;
  for (const Gt& gt : gts_) {
    Clock clock;
    KeepWorst(failure, gt.ReadClock(os_, clock));
    if (clock.hertz || clock.max_hertz) values.clocks.push_back(std::move(clock));
  }
  return failure;
}

std::optional<double> IntelGpu::ActiveSecondsSinceLastCall() {
  const std::optional<uint64_t> before = std::exchange(active_millis_, std::nullopt);
  Store(ReadNumber(os_, device_.folder + "/device/power/runtime_active_time"), active_millis_)
      .IgnoreError();
  if (!before) return std::nullopt;
  return active_millis_ > before ? static_cast<double>(*active_millis_ - *before) / 1e3 : 0;
}

absl::Status IntelGpu::ReadAwake(uint64_t epoch, Waking& waking) {
  // Idle residency cannot tell of the time since the GPU woke. Its time powered on stands in, so
  // that awake time stays above busy time.
  const std::optional<double> active_seconds = ActiveSecondsSinceLastCall();

  absl::Status failure = gts_found_;
  for (const Gt& gt : gts_) {
    absl::StatusOr<Count> idle = gt.ReadIdle(os_);
    KeepWorst(failure, idle.status());
    if (!idle.ok()) continue;
    idle->epoch = epoch;
    idle->gain_between_epochs = active_seconds;
    if (waking_) {
      const auto before = waking_->values.awake.find(PartOf(gt));
      if (before != waking_->values.awake.end() && ShowsWork(before->second, *idle)) {
        guard_.NoteWork(device_.bus_id);
      }
    }
    waking.values.awake[PartOf(gt)] = *std::move(idle);
  }
  return failure;
}

void IntelGpu::ReadHwmon(uint64_t epoch, Waking& waking) {
  if (finding_hwmon_.Due(os_.Now()) || !hwmon_.ok()) hwmon_ = GpuHwmon::Find(os_, device_);
  const Advice advice{"hwmon", kNewerKernel};
  if (!hwmon_.ok()) {
    waking.sources.push_back(Report("energy and sensors", hwmon_.status(), advice));
    return;
  }
  DeviceReading& values = waking.values;
  waking.sources.insert(waking.sources.end(),
                        {Report("energy", hwmon_->ReadEnergy(os_, values), advice),
                         Report("power limit", hwmon_->ReadPowerLimits(os_, values), advice),
                         Report("temperature", hwmon_->ReadTemperatures(os_, values), advice),
                         Report("fans", hwmon_->ReadFans(os_, values), advice)});
  // The kernel takes a register that was reset in a sleep for one that wrapped.
  for (Count& count : values.energy) count.epoch = epoch;
}

void IntelGpu::ReadVram(Waking& waking) {
  if (asking_vram_.Due(os_.Now())) vram_ = QueryVram(os_, device_);
  absl::Status status = vram_.status();
  Advice advice{"the driver's ioctl",
                "The sum over processes stands in. In a container, pass in /dev/dri.",
                "Join the render group, and log in again: sudo usermod -aG render $USER"};
  if (vram_.ok() && vram_->total_bytes == 0U) {
    integrated_ = true;  // One that a virtual machine has put at another address.
    return;
  }
  if (vram_.ok()) waking.values.memory.push_back(*vram_);
  if (vram_.ok() && !vram_->used_bytes) {
    status = absl::PermissionDeniedError("the driver tells only its size without CAP_PERFMON");
    advice.if_denied = "The sum over processes stands in. Run as root: sudo accelstat";
  }
  waking.sources.push_back(Report("VRAM use", status, advice));
}

void IntelGpu::ReadWaking() {
  const uint64_t epoch = first_epoch_ + guard_.SleepCount(device_.bus_id);
  Waking waking{identity_};
  if (gts_.empty() || gts_.front().clock_wakes()) {
    waking.sources.push_back(Report("clocks", ReadClocks(waking.values), {"sysfs", kNewerKernel}));
  }
  waking.sources.push_back(
      Report("awake time", ReadAwake(epoch, waking), {"idle residency", kNewerKernel}));
  absl::Status throttling;
  for (const Gt& gt : gts_) KeepWorst(throttling, gt.ReadThrottling(os_, waking.values.throttled));
  if (!gts_.empty())
    waking.sources.push_back(Report("throttling", throttling, {"sysfs", kNewerKernel}));
  if (!integrated_) ReadVram(waking);
  if (!integrated_) ReadHwmon(epoch, waking);
  waking_ = std::move(waking);
}

void IntelGpu::ShowAsleep(DeviceReading& values) const {
  const Count asleep{.time = os_.Now(), .asleep = true};
  for (const Gt& gt : gts_) {
    if (gt.counts_idle()) values.awake[PartOf(gt)] = asleep;
    if (!waking_ && gt.clock_wakes()) values.clocks.push_back({.name = gt.name()});
  }
  for (Clock& clock : values.clocks) {
    clock.hertz = 0;
    if (clock.requested_hertz) clock.requested_hertz = 0;
  }
  for (auto& [reason, throttled] : values.throttled) throttled = false;
  if (!values.energy.empty()) values.energy = {asleep};
  values.temperatures_celsius.clear();
  values.fans_rpm.clear();
}

Source IntelGpu::ReadEngines(std::vector<EngineReading>& engines) {
  constexpr char kName[] = "engine counters";
  if (!use_pmu_) {
    return Report(kName, absl::NotFoundError("xe's PMU is left alone, as it keeps the GPU awake"),
                  {.if_absent = "The sum over processes stands in. To use it: --intrusive=xe_pmu"});
  }
  const absl::Status status = counters_.Read(os_, device_, gts_, engines);
  if (counters_.worked()) guard_.NoteWork(device_.bus_id);
  return Report(kName, status,
                {"the driver's PMU",
                 "The sum over processes stands in. This kernel has no PMU for the GPU's engines.",
                 counters_.cure()});
}

void IntelGpu::Read(Readings& out) {
  // The driver adds its files a moment after it shows the device.
  const bool complete = !gts_.empty() && gts_.front().counts_idle();
  if (finding_gts_.Due(os_.Now()) || (!complete && !virtual_function_)) {
    gts_.clear();
    gts_found_ = Store(Gt::FindAll(os_, device_), gts_);
  }

  // First, because they tell the guard of work without waking the GPU.
  std::vector<EngineReading> engines;
  out.sources.push_back(ReadEngines(engines));
  const Wakefulness wakefulness = guard_.Ask(device_, "intel");
  if (wakefulness == Wakefulness::kAwake) ReadWaking();

  DeviceReading values = waking_ ? waking_->values : identity_;
  values.engines = std::move(engines);
  if (!gts_.empty() && !gts_.front().clock_wakes()) {
    values.clocks.clear();
    out.sources.push_back(Report("clocks", ReadClocks(values), {"sysfs", kNewerKernel}));
  }
  if (wakefulness == Wakefulness::kAsleep) {
    ActiveSecondsSinceLastCall();
    ShowAsleep(values);
    out.sources.push_back({.name = "sensors",
                           .state = SourceState::kAbsent,
                           .detail = "the GPU is suspended, and reading them would wake it",
                           .cure = "They are read again once something uses the GPU.",
                           .device = device_.bus_id});
  } else if (waking_) {
    out.sources.insert(out.sources.end(), waking_->sources.begin(), waking_->sources.end());
  }
  if (integrated_ && device_.bus_id == "0000:00:02.0" && !virtual_function_) {
    Advice advice = kRaplAdvice;
    advice.gives = "RAPL's uncore zone";
    out.sources.push_back(
        Report("energy", Store(rapl_.Read(os_, "uncore"), values.energy), advice));
  }
  out.devices.push_back(std::move(values));
}

}  // namespace accelstat
