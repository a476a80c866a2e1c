#include "platform/probes/intel/gpu.h"

#include <utility>

#include "platform/linux/runtime_pm.h"
#include "platform/probes/intel/console.h"
#include "platform/probes/intel/vram.h"

namespace accelstat {
namespace {

// Accelstat's own reads wake a GT briefly. Only a much larger share of time awake is real work.
constexpr double kWorkingShare = 0.1;

constexpr std::string_view kNewerKernel = "The kernel is too old, or this GPU lacks the feature.";

bool ShowsWork(const Count& idle_before, const Count& idle) {
  if (idle.epoch != idle_before.epoch || idle.raw < idle_before.raw) return false;
  const double idle_seconds = static_cast<double>(idle.raw - idle_before.raw) * idle.rule.unit;
  return idle_seconds < (1 - kWorkingShare) * absl::ToDoubleSeconds(idle.time - idle_before.time);
}

}  // namespace

IntelGpu::IntelGpu(Os& os, SleepGuard& guard, ProcessScanner& scanner, const DrmDevice& device,
                   bool use_xe_pmu)
    : os_(os),
      guard_(guard),
      scanner_(scanner),
      device_(device),
      identity_(DescribeDevice(os, device)),
      first_epoch_(absl::ToInt64Nanoseconds(os.Now())),
      use_pmu_(device.driver == "i915" || use_xe_pmu),
      virtual_function_(os.ReadLink(device.folder + "/device/physfn").ok()),
      integrated_(device.bus_id.starts_with("0000:00:02.") &&
                  absl::IsNotFound(os.List(device.folder + "/device/hwmon").status())) {}

Source IntelGpu::DiagnoseSource(const char* name, const absl::Status& status, Advice advice) const {
  if (virtual_function_) advice.if_absent = "An SR-IOV function lacks this. See its physical GPU.";
  return Diagnose(name, status, advice, device_.bus_id);
}

absl::Status IntelGpu::ReadClocks(DeviceReading& values) {
  absl::Status failure = gts_found_;
  for (Gt& gt : gts_) {
    Clock clock;
    KeepWorst(failure, gt.ReadClock(os_, clock));
    if (clock.hertz || clock.max_hertz) values.clocks.push_back(std::move(clock));
  }
  return failure;
}

std::optional<double> IntelGpu::ActiveSecondsSinceLastCall() {
  const std::optional<uint64_t> before = std::exchange(active_millis_, std::nullopt);
  Store(RuntimePm(os_, device_.folder + "/device").ActiveMillis(), active_millis_).IgnoreError();
  if (!before) return std::nullopt;
  return active_millis_ > before ? static_cast<double>(*active_millis_ - *before) / 1e3 : 0;
}

absl::Status IntelGpu::ReadAwakeTime(uint64_t epoch, AwakeValues& awake) {
  // Idle residency cannot be compared across a suspend. The time powered on fills that gap, so that
  // awake time stays above busy time.
  const std::optional<double> active_seconds = ActiveSecondsSinceLastCall();
  const bool woke = std::exchange(last_epoch_, epoch) != epoch;

  absl::Status failure = gts_found_;
  for (const Gt& gt : gts_) {
    absl::StatusOr<Count> idle = gt.ReadIdle(os_);
    KeepWorst(failure, idle.status());
    if (!idle.ok()) continue;
    idle->epoch = epoch;
    if (woke) idle->gain_between_epochs = active_seconds;
    if (last_awake_) {
      const auto before = last_awake_->values.awake.find(PartName(gt));
      if (before != last_awake_->values.awake.end() && ShowsWork(before->second, *idle)) {
        guard_.RecordActivity(device_.bus_id);
      }
    }
    awake.values.awake[PartName(gt)] = *std::move(idle);
  }
  return failure;
}

void IntelGpu::ReadHwmon(uint64_t epoch, AwakeValues& awake) {
  if (hwmon_discovery_.Due(os_.Now()) || !hwmon_.ok()) {
    hwmon_ = GpuHwmon::Find(os_, device_);
    // Limits are read rarely, because the driver waits for the card's power firmware to answer.
    if (hwmon_.ok()) power_limits_read_ = hwmon_->ReadPowerLimits(os_, power_limits_);
  }
  const Advice advice{"hwmon", kNewerKernel};
  if (!hwmon_.ok()) {
    awake.sources.push_back(DiagnoseSource("energy and sensors", hwmon_.status(), advice));
    return;
  }
  DeviceReading& values = awake.values;
  values.power_limit_watts = power_limits_.power_limit_watts;
  values.power_critical_watts = power_limits_.power_critical_watts;
  awake.sources.insert(
      awake.sources.end(),
      {DiagnoseSource("energy", hwmon_->ReadEnergy(os_, values), advice),
       DiagnoseSource("power limit", power_limits_read_, advice),
       DiagnoseSource("temperature", hwmon_->ReadTemperatures(os_, values), advice),
       DiagnoseSource("fans", hwmon_->ReadFans(os_, values), advice)});
  // The kernel mistakes a register that was reset by a suspend for one that wrapped.
  for (Count& count : values.energy) count.epoch = epoch;
}

void IntelGpu::ReadVram(AwakeValues& awake) {
  if (vram_query_.Due(os_.Now())) {
    may_query_vram_ = CheckCloseIsHarmless(os_, scanner_, device_);
    if (may_query_vram_.ok()) vram_ = QueryVram(os_, device_);
  }
  if (!may_query_vram_.ok()) {
    if (vram_.ok()) {
      awake.values.memory.push_back(
          {.location = Location::kDevice, .total_bytes = vram_->total_bytes});
    }
    awake.sources.push_back(Diagnose(
        "VRAM use", may_query_vram_,
        {.if_absent =
             "VRAM is read when a process uses the GPU. To see all processes, run as root."},
        device_.bus_id));
    return;
  }
  absl::Status status = vram_.status();
  Advice advice{"the driver's ioctl",
                "The sum over processes is used instead. In a container, pass in /dev/dri.",
                "Join the render group, and log in again: sudo usermod -aG render $USER"};
  if (vram_.ok() && vram_->total_bytes == 0U) {
    integrated_ = true;  // A virtual machine may put an integrated GPU at any address.
    return;
  }
  if (vram_.ok()) awake.values.memory.push_back(*vram_);
  if (vram_.ok() && !vram_->used_bytes) {
    status =
        absl::PermissionDeniedError("without CAP_PERFMON, the driver reports only the total size");
    advice.if_denied = "The sum over processes is used instead. Run as root: sudo accelstat";
  }
  awake.sources.push_back(DiagnoseSource("VRAM use", status, advice));
}

void IntelGpu::ReadWakingFiles() {
  const uint64_t epoch = first_epoch_ + guard_.SleepCount(device_.bus_id);
  AwakeValues awake{identity_};
  if (gts_.empty() || gts_.front().clock_wakes()) {
    awake.sources.push_back(
        DiagnoseSource("clocks", ReadClocks(awake.values), {"sysfs", kNewerKernel}));
  }
  awake.sources.push_back(
      DiagnoseSource("awake time", ReadAwakeTime(epoch, awake), {"idle residency", kNewerKernel}));
  absl::Status throttling;
  for (const Gt& gt : gts_) KeepWorst(throttling, gt.ReadThrottling(os_, awake.values.throttled));
  if (!gts_.empty())
    awake.sources.push_back(DiagnoseSource("throttling", throttling, {"sysfs", kNewerKernel}));
  if (!integrated_) ReadVram(awake);
  if (!integrated_) ReadHwmon(epoch, awake);
  last_awake_ = std::move(awake);
}

void IntelGpu::SetSuspendedValues(DeviceReading& values) const {
  const Count asleep{.time = os_.Now(), .asleep = true};
  for (const Gt& gt : gts_) {
    if (gt.counts_idle()) values.awake[PartName(gt)] = asleep;
    if (!last_awake_ && gt.clock_wakes()) values.clocks.push_back({.name = gt.name()});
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
    return DiagnoseSource(
        kName, absl::NotFoundError("xe's PMU is not opened, because it keeps the GPU awake"),
        {.if_absent =
             "The sum over processes is used instead. To use the PMU: --intrusive=xe_pmu"});
  }
  const absl::Status status = counters_.Read(os_, device_, gts_, engines);
  if (counters_.worked()) guard_.RecordActivity(device_.bus_id);
  return DiagnoseSource(
      kName, status,
      {"the driver's PMU",
       "The sum over processes is used instead. This kernel has no PMU for the GPU's engines.",
       counters_.advice()});
}

void IntelGpu::Read(Readings& out) {
  // The driver adds its files shortly after it registers the device.
  const bool complete = !gts_.empty() && gts_.front().counts_idle();
  if (gt_discovery_.Due(os_.Now()) || (!complete && !virtual_function_)) {
    gts_.clear();
    gts_found_ = Store(Gt::FindAll(os_, device_), gts_);
  }

  // Read the engines first: they show the guard any activity without waking the GPU.
  std::vector<EngineReading> engines;
  out.sources.push_back(ReadEngines(engines));
  const PowerState power_state = guard_.CheckBeforeRead(device_, "intel");
  if (power_state == PowerState::kAwake) ReadWakingFiles();

  DeviceReading values = last_awake_ ? last_awake_->values : identity_;
  values.engines = std::move(engines);
  values.accounting.awake_noise_ratio = kWorkingShare;
  for (size_t i = 1; i < gts_.size(); ++i) {
    // A tile's second GT is its media GT.
    if (gts_[i].SharesTileWith(gts_[i - 1]))
      values.accounting.media_parts.push_back(gts_[i].name());
  }
  if (!gts_.empty() && !gts_.front().clock_wakes()) {
    values.clocks.clear();
    out.sources.push_back(DiagnoseSource("clocks", ReadClocks(values), {"sysfs", kNewerKernel}));
  }
  if (power_state == PowerState::kSuspended) {
    ActiveSecondsSinceLastCall();
    SetSuspendedValues(values);
    out.sources.push_back({.name = "sensors",
                           .state = SourceState::kAbsent,
                           .detail = "the GPU is suspended, and reading its sensors would wake it",
                           .cure = "The sensors are read again when something uses the GPU.",
                           .device = device_.bus_id});
  } else if (last_awake_) {
    out.sources.insert(out.sources.end(), last_awake_->sources.begin(), last_awake_->sources.end());
  }
  if (integrated_) {
    out.sources.push_back({.name = "temperature",
                           .state = SourceState::kAbsent,
                           .detail = "an integrated GPU has no temperature sensor",
                           .cure = "It shares the CPU's package, so see the CPU's temperature.",
                           .device = device_.bus_id});
  }
  if (integrated_ && device_.bus_id == "0000:00:02.0" && !virtual_function_) {
    Advice advice = kRaplAdvice;
    advice.gives = "RAPL's uncore zone";
    out.sources.push_back(
        DiagnoseSource("energy", Store(rapl_.Read(os_, "uncore"), values.energy), advice));
  }
  out.devices.push_back(std::move(values));
}

}  // namespace accelstat
