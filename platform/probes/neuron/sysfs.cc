#include "platform/probes/neuron/sysfs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "metrics/source.h"
#include "platform/os/files.h"
#include "platform/probes/neuron/monitor_line.h"

namespace accelstat::neuron {
namespace {

constexpr char kRoot[] = "/sys/devices/virtual/neuron_device";
constexpr int kPairingChipCores = 8;

constexpr CountRule kEccRule = {.max_per_second = 1e9};
constexpr CountRule kFlopRule = {.max_per_second = 1e17, .restarts = true};

// Older drivers update their counters only when a process closes the device.
bool CountsLive(std::string_view version) {
  std::vector<int> numbers;
  for (const std::string_view part : absl::StrSplit(version, '.')) {
    numbers.push_back(ParseInteger<int>(part).value_or(0));
  }
  return numbers >= std::vector{2, 30, 2};
}

int ReadCoresPerLogical(Os& os) {
  constexpr char kName[] = "NEURON_LOGICAL_NC_CONFIG";
  const std::string file = OrEmpty(ReadFile(os, "/opt/aws/neuron/logical_nc_config"));
  std::string value = os.Variable(kName);
  if (value.empty()) value = FindValue(file, kName, '=').value_or("");
  return value == "1" ? 1 : 2;
}

std::string CoreFile(const std::string& folder, int core, std::string_view counter) {
  // `total` holds the counter's value. `present` holds only its last increment.
  return absl::StrCat(folder, "/neuron_core", core, "/stats/", counter, "/total");
}

absl::Status ReadMemory(Os& os, const SysfsDevice& device, DeviceReading& reading) {
  uint64_t used = 0;
  for (int core = 0; core < std::max(device.physical_cores, 1); ++core) {
    const absl::StatusOr<uint64_t> bytes =
        ReadNumber(os, CoreFile(device.folder, core, "memory_usage/device_mem"), kMaxMemoryBytes);
    if (!bytes.ok()) return bytes.status();
    used += *bytes;
  }
  reading.memory = {{.location = Location::kDevice, .used_bytes = used}};
  return absl::OkStatus();
}

absl::Status ReadPower(Os& os, const SysfsDevice& device, DeviceReading& reading) {
  const std::string path = device.folder + "/stats/power/utilization";
  const absl::StatusOr<std::string> line = ReadWord(os, path);
  if (!line.ok()) return line.status();
  // The fields are the status, a time, and the last minute's minimum, maximum and mean percentage.
  const std::vector<std::string_view> fields = absl::StrSplit(*line, ',');
  if (fields[0] == "POWER_STATUS_NO_DATA" || fields[0] == "POWER_STATUS_INVALID") {
    return absl::NotFoundError(absl::StrCat(path, " says ", fields[0]));
  }
  double percent = -1;
  if (fields.size() != 5 || fields[0] != "POWER_STATUS_VALID" ||
      !absl::SimpleAtod(fields[4], &percent) || !(percent >= 0 && percent <= 200)) {
    return ParseError(path, "no valid power percentage");
  }
  reading.power_ratio = percent / 100;
  return absl::OkStatus();
}

absl::Status ReadEcc(Os& os, SysfsDevice& device, DeviceReading& reading) {
  // Rate-limited, because each read queries the firmware and the kernel logs each failure.
  if (device.ecc_limiter.Due(os.Now())) {
    const std::string folder = device.folder + "/stats/hardware";
    std::vector<std::string> names;
    std::map<std::string, Count> earlier = std::exchange(device.ecc, {});
    device.ecc_status = Store(os.List(folder), names);
    for (const std::string& name : names) {
      if (name.find("_ecc_") == std::string::npos) continue;
      const absl::StatusOr<uint64_t> count =
          ReadNumber(os, absl::StrCat(folder, "/", name), UINT32_MAX - 1);
      KeepWorst(device.ecc_status, count.status());
      if (!count.ok()) continue;
      // A count also reads 0 while the firmware is unresponsive, so 0 does not imply a reset.
      const bool fell_to_zero = *count == 0 && earlier[name].raw > 0;
      device.ecc[name] = fell_to_zero ? earlier[name] : Count{*count, os.Now(), kEccRule};
    }
    if (device.ecc.empty())
      KeepWorst(device.ecc_status, absl::NotFoundError(folder + " has no ECC count"));
  }
  reading.hardware_errors = device.ecc;
  return device.ecc_status;
}

absl::Status ReadHealth(Os& os, SysfsDevice& device, DeviceReading& reading) {
  constexpr size_t kMaxParts = 64;
  const std::string path = device.folder + "/stats/hardware/health_status/unhealthy_components";
  const absl::StatusOr<std::string> text = ReadFile(os, path, 4096);
  if (!text.ok()) return text.status();
  device.unhealthy.insert({{"hbm", false}, {"sram", false}});
  reading.unhealthy = device.unhealthy;
  for (const std::string_view part :
       absl::StrSplit(*text, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    if (!std::all_of(part.begin(), part.end(),
                     [](char c) { return absl::ascii_isalnum(c) || c == '_'; }) ||
        device.unhealthy.size() > kMaxParts) {
      reading.unhealthy.clear();
      return ParseError(path, "not a list of component names");
    }
    device.unhealthy.emplace(part, false);
    reading.unhealthy[std::string(part)] = true;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Sysfs::Find(Os& os) {
  const absl::StatusOr<std::vector<std::string>> names = ListNumbered(os, kRoot, "neuron");
  std::map<int, SysfsDevice> earlier = std::exchange(devices_, {});
  if (!names.ok()) return names.status();
  bool described = false;
  for (const std::string& name : *names) {
    const std::optional<int> number =
        ParseInteger<int>(name.substr(name.find_first_of("0123456789")));
    if (!number || *number >= kMaxDevices) continue;
    SysfsDevice& device = devices_[*number] = std::move(earlier[*number]);
    if (!device.describe_limiter.Due(os.Now()) && device.physical_cores > 0) continue;
    described = true;
    device.folder = absl::StrCat(kRoot, "/", name);
    device.name = OrEmpty(ReadWord(os, device.folder + "/info/architecture/device_name"));
    // Count the folders, because only root may read core_count.
    device.physical_cores =
        static_cast<int>(OrEmpty(ListNumbered(os, device.folder, "neuron_core")).size());
  }
  if (described) {
    driver_version_ = OrEmpty(ReadWord(os, "/sys/module/neuron/version"));
    cores_per_logical_ = ReadCoresPerLogical(os);
  }
  return devices_.empty() ? absl::NotFoundError(absl::StrCat(kRoot, " is empty"))
                          : absl::OkStatus();
}

Topology Sysfs::GuessTopology() const {
  if (devices_.empty()) return {};
  const SysfsDevice& first = devices_.begin()->second;
  const int divisor = first.physical_cores == kPairingChipCores ? cores_per_logical_ : 1;
  return {devices_.rbegin()->first + 1,
          std::min(first.physical_cores / divisor, kMaxCoresPerDevice), first.name};
}

// Reports each logical core as the mean of its physical cores, as neuron-monitor does.
absl::Status Sysfs::ReadBusyTime(Os& os, const SysfsDevice& device, int number, int cores,
                                 DeviceReading& reading) const {
  const Chip* const chip = FindChip(device.name);
  if (chip != nullptr && !chip->has_counters)
    return absl::NotFoundError("the driver does not count busy time on this chip");
  if (!CountsLive(driver_version_)) {
    return absl::NotFoundError(absl::StrCat("driver ",
                                            driver_version_.empty() ? "(unknown)" : driver_version_,
                                            " does not update busy time while a process runs"));
  }
  if (cores == 0 || device.physical_cores < cores || device.physical_cores % cores != 0) {
    return absl::NotFoundError(
        absl::StrCat(device.folder, " has a core count that conflicts with the node's settings"));
  }
  const int pair = device.physical_cores / cores;
  CountRule picoseconds = DeviceTimeRule(1e-12 / pair, 1.0 / pair);
  picoseconds.max_burst = 2.0 / pair;
  std::vector<EngineReading> engines;
  for (int physical = 0; physical < device.physical_cores; ++physical) {
    if (physical % pair == 0)
      engines.push_back({.id = {kEngineClass, number * cores + physical / pair}});
    const auto count = [&](uint64_t raw, const CountRule& rule) {
      return Count{.raw = raw,
                   .time = os.Now(),
                   .rule = rule,
                   .id = absl::StrCat(physical),
                   .epoch = busy_epoch_};
    };
    const auto busy =
        ReadNumber(os, CoreFile(device.folder, physical, "other_info/nc_time_in_use"));
    if (!busy.ok()) return busy.status();
    engines.back().busy.push_back(count(*busy, picoseconds));
    const auto flops = ReadNumber(os, CoreFile(device.folder, physical, "other_info/flop_count"));
    if (flops.ok()) engines.back().flops.push_back(count(*flops, kFlopRule));
  }
  for (EngineReading& engine : engines) {
    if (engine.flops.size() != engine.busy.size()) engine.flops.clear();
  }
  reading.engines = std::move(engines);
  return absl::OkStatus();
}

void Sysfs::Read(Os& os, std::optional<int> cores_per_device, std::map<int, DeviceReading>& devices,
                 std::vector<Source>& sources) {
  if (!cores_per_device) ++busy_epoch_;
  if (devices_.empty()) return;
  absl::Status memory;
  absl::Status power;
  absl::Status ecc;
  absl::Status health;
  absl::Status busy;
  for (auto& [number, device] : devices_) {
    DeviceReading& reading = devices[number];
    KeepWorst(memory, ReadMemory(os, device, reading));
    KeepWorst(power, ReadPower(os, device, reading));
    KeepWorst(ecc, ReadEcc(os, device, reading));
    KeepWorst(health, ReadHealth(os, device, reading));
    if (cores_per_device)
      KeepWorst(busy, ReadBusyTime(os, device, number, *cores_per_device, reading));
  }
  sources.insert(
      sources.end(),
      {Diagnose("device memory", memory, {"sysfs", "This needs driver 2.8.4."}),
       Diagnose("power share", power,
                {"sysfs", "This needs driver 2.21.37 and a minute of data. Inf1 lacks it."}),
       Diagnose("ECC errors", ecc, {"sysfs", "This needs driver 2.14.5. Inf1 lacks it."}),
       Diagnose("health", health, {"sysfs", "This needs driver 2.30.2 and Trn2 or later."})});
  if (cores_per_device) {
    sources.push_back(Diagnose("busy time without the monitor", busy,
                               {"sysfs", "This needs driver 2.30.2. Inf1 lacks it."}));
  }
}

}  // namespace accelstat::neuron
