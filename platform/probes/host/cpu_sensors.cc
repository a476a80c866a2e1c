#include "platform/probes/host/cpu_sensors.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

struct HwmonSensor {
  std::string_view chip;
  std::string_view label_prefix;
};

// Whole packages only. From coretemp.c and k10temp.c in Linux's drivers/hwmon.
constexpr HwmonSensor kHwmonSensors[] = {
    {"coretemp", "Package id"}, {"k10temp", "Tctl"}, {"k10temp", "Tdie"}};

// From x86_pkg_temp_thermal.c, and the device trees of Broadcom, MediaTek and Rockchip.
constexpr std::string_view kZonePrefixes[] = {"x86_pkg_temp", "cpu",     "soc-thermal",
                                              "package-",     "bigcore", "littlecore"};

}  // namespace

void CpuSensors::Add(const std::string& name, const std::string& path) {
  // Each socket has a sensor of the same name.
  std::string unique = name;
  for (int copy = 2; !paths_.try_emplace(unique, path).second; ++copy) {
    unique = absl::StrCat(name, " (", copy, ")");
  }
}

void CpuSensors::FindInHwmon(Os& os) {
  for (const std::string& name : Noting(ListNumbered(os, "/sys/class/hwmon", "hwmon"))) {
    const std::string folder = "/sys/class/hwmon/" + name;
    const std::string chip = Noting(ReadWord(os, folder + "/name"));
    for (const HwmonSensor& sensor : kHwmonSensors) {
      if (sensor.chip != chip) continue;
      for (const std::string& file : Noting(ListNumbered(os, folder, "temp", "_label"))) {
        const std::string label = Noting(ReadWord(os, absl::StrCat(folder, "/", file)));
        if (!label.starts_with(sensor.label_prefix)) continue;
        Add(label, absl::StrCat(folder, "/", absl::StrReplaceAll(file, {{"_label", "_input"}})));
      }
    }
  }
}

void CpuSensors::FindInThermalZones(Os& os) {
  for (const std::string& name : Noting(ListNumbered(os, "/sys/class/thermal", "thermal_zone"))) {
    const std::string folder = "/sys/class/thermal/" + name;
    const std::string type = Noting(ReadWord(os, folder + "/type"));
    if (std::any_of(std::begin(kZonePrefixes), std::end(kZonePrefixes),
                    [&](std::string_view prefix) { return type.starts_with(prefix); })) {
      Add(type, folder + "/temp");
    }
  }
}

absl::StatusOr<Gauges> CpuSensors::Read(Os& os) {
  if (finding_.Due(os.Now())) {
    paths_.clear();
    find_failure_ = absl::NotFoundError("no CPU sensor in /sys/class/hwmon or /sys/class/thermal");
    FindInHwmon(os);
    if (paths_.empty()) FindInThermalZones(os);
  }
  if (paths_.empty()) return find_failure_;
  Gauges temperatures;
  absl::Status failure;
  for (const auto& [name, path] : paths_) {
    const absl::StatusOr<double> celsius = ReadCelsius(os, path);
    KeepWorst(failure, celsius.status());
    if (celsius.ok()) temperatures[name] = *celsius;
  }
  if (temperatures.empty()) return failure;
  return temperatures;
}

}  // namespace accelstat
