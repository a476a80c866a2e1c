#include "platform/linux/drm/drivers.h"

#include <utility>

#include "absl/strings/str_split.h"

namespace accelstat {
namespace {

constexpr Driver kUnknown;

constexpr Driver kDrivers[] = {
    {.names = "i915",
     .vendor = "intel",
     .family = "gpu",
     .reports_time = true,
     .omits_running_work = true,  // With GuC submission: see i915/gt/intel_context.c.
     .caveat = "steady work can be counted in steps of seconds",
     .if_no_time = "The kernel is too old: Linux 6.5 is needed. On Ubuntu 22.04: "
                   "sudo apt install linux-generic-hwe-22.04",
     .if_no_memory = "The kernel is too old: Linux 6.8 is needed. On Ubuntu 22.04: "
                     "sudo apt install linux-generic-hwe-22.04"},
    {.names = "xe",
     .vendor = "intel",
     .family = "gpu",
     .reports_time = true,
     .fdinfo_wakes = true,
     .omits_running_work = true,  // Before commit 617d824c5323, which vendors may have backported.
     .autosuspend_delay = absl::Seconds(1),
     .caveat = "before Linux 6.15, steady work is counted only when it ends",
     .if_no_time = "The kernel is too old (6.12 works), or this is an SR-IOV function, which "
                   "reports no time."},
    {.names = "intel_vpu",
     .vendor = "intel",
     .family = "npu",
     .single_engine = true,
     .if_no_time = "No kernel counts this NPU's time per process.",
     .if_no_memory = "The kernel is too old: a version after 6.12 is needed."},
    {.names = "amdgpu",
     .vendor = "amd",
     .family = "gpu",
     .reports_time = true,
     .omits_idle_engines = true,
     .autosuspend_delay = absl::Seconds(5),
     .uncounted_work = "ROCm work",
     .uncounted_node = "/dev/kfd",
     .caveat = "the driver leaves out ROCm work"},
    {.names = "amdxdna amdxdna_accel_driver",
     .vendor = "amd",
     .family = "npu",
     .single_engine = true},
    {.names = "panfrost",
     .vendor = "arm",
     .family = "gpu",
     .profiling_bits = 1,
     .if_no_time =
         "Turn profiling on: echo 1 | sudo tee /sys/bus/platform/drivers/panfrost/*/profiling "
         "(before Linux 6.10: /sys/kernel/debug/dri/*/profile)"},
    {.names = "panthor",
     .vendor = "arm",
     .family = "gpu",
     .single_engine = true,
     .profiling_bits = 2,
     .if_no_time =
         "Turn profiling on: echo 2 | sudo tee /sys/bus/platform/drivers/panthor/*/profiling"},
    {.names = "msm msm_dpu",
     .vendor = "qualcomm",
     .family = "gpu",
     .single_engine = true,
     .reports_time = true},
    {.names = "v3d", .vendor = "broadcom", .family = "gpu", .reports_time = true},
};

// xe's engine names, which i915 also uses in sysfs and in the names of its PMU events.
constexpr std::pair<std::string_view, std::string_view> kIntelClasses[] = {
    {"rcs", "render"}, {"ccs", "compute"},        {"bcs", "copy"},
    {"vcs", "video"},  {"vecs", "video_enhance"}, {"video-enhance", "video_enhance"}};

// Stolen memory is system memory that the firmware reserved, whatever the rest of its name says.
constexpr std::pair<std::string_view, Location> kRegionPrefixes[] = {
    {"local", Location::kDevice}, {"vram", Location::kDevice}, {"system", Location::kSystem},
    {"gtt", Location::kSystem},   {"cpu", Location::kSystem},  {"memory", Location::kSystem},
    {"stolen", Location::kSystem}};

}  // namespace

const Driver& FindDriver(std::string_view name) {
  for (const Driver& driver : kDrivers) {
    for (const std::string_view known : absl::StrSplit(driver.names, ' ')) {
      if (known == name) return driver;
    }
  }
  return kUnknown;
}

std::string EngineClass(const Driver& driver, std::string_view family, std::string_view engine) {
  if (driver.single_engine) return std::string(family);
  if (driver.vendor == "intel") {
    for (const auto& [word, name] : kIntelClasses) {
      if (word == engine) return std::string(name);
    }
  }
  return std::string(engine);
}

Location RegionLocation(std::string_view region) {
  for (const auto& [prefix, location] : kRegionPrefixes) {
    if (region.starts_with(prefix)) return location;
  }
  return Location::kUnknown;
}

}  // namespace accelstat
