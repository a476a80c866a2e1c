#include "platform/probes/neuron/sysfs.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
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
constexpr CountRule kRunRule = {.max_per_second = 1e8};

// From the migration table in the SDK's sysfs guide. Driver 2.31 moved these folders.
constexpr SysfsLayout kFirstLayout = {"/stats/power", "/stats/hardware",
                                      "/stats/hardware/health_status", "stats"};
constexpr SysfsLayout kLayout231 = {"/stats/hardware/power", "/health_status/ecc_counters",
                                    "/health_status", "stats/application"};

// The monitor's name for each result, and the driver's folder: see neuron_sysfs_metrics.c.
constexpr std::pair<const char*, const char*> kFailedResults[] = {
    {"completed_with_err", "execute_completed_with_error"},
    {"completed_with_num_err", "execute_completed_with_num_error"},
    {"timed_out", "timeout"},
    {"incorrect_input", "exec_bad_input"},
    {"failed_to_queue", "execute_failed_to_queue"}};

constexpr Advice kWorkAdvice = {
    "sysfs",
    "Install aws-neuronx-tools, which has neuron-monitor. On chips other than Inf1, upgrading "
    "aws-neuronx-dkms to 2.30.2 or later works too."};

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

std::string CoreFile(const SysfsDevice& device, int core, std::string_view parent,
                     std::string_view counter) {
  // `total` holds the counter's value. `present` holds only its last increment.
  return absl::StrCat(device.folder, "/neuron_core", core, "/", parent, "/", counter, "/total");
}

absl::StatusOr<uint64_t> ReadCounter(Os& os, const SysfsDevice& device, int core,
                                     std::string_view counter) {
  return ReadNumber(os, CoreFile(device, core, device.layout.core_counters, counter));
}

absl::StatusOr<int> PhysicalPerLogical(const SysfsDevice& device, int cores) {
  if (cores == 0 || device.physical_cores < cores || device.physical_cores % cores != 0) {
    return absl::NotFoundError(
        absl::StrCat(device.folder, " has a core count that conflicts with the node's settings"));
  }
  return device.physical_cores / cores;
}

// Returns how many runs ended with `status` on each logical core. AWS does not say whether one or
// both cores of a pair count a run, and the larger count is right in either case.
absl::StatusOr<std::vector<uint64_t>> ReadRuns(Os& os, const SysfsDevice& device, int cores,
                                               std::string_view status) {
  const absl::StatusOr<int> pair = PhysicalPerLogical(device, cores);
  if (!pair.ok()) return pair.status();
  std::vector<uint64_t> runs(cores);
  for (int physical = 0; physical < device.physical_cores; ++physical) {
    const auto count = ReadCounter(os, device, physical, absl::StrCat("status/", status));
    if (!count.ok()) return count.status();
    runs[physical / *pair] = std::max(runs[physical / *pair], *count);
  }
  return runs;
}

// Views find why a figure is missing among the sources of its device, so a source that does not
// work is listed for each device. One that works everywhere is listed once.
void AddSources(const char* name, const std::map<int, absl::Status>& statuses, const Advice& advice,
                std::vector<Source>& sources) {
  const size_t before = sources.size();
  for (const auto& [number, status] : statuses) {
    if (!status.ok()) sources.push_back(Diagnose(name, status, advice, DeviceKey(number)));
  }
  if (!statuses.empty() && sources.size() == before) {
    sources.push_back(Diagnose(name, absl::OkStatus(), advice));
  }
}

absl::Status ReadMemory(Os& os, const SysfsDevice& device, DeviceReading& reading) {
  uint64_t used = 0;
  for (int core = 0; core < std::max(device.physical_cores, 1); ++core) {
    const absl::StatusOr<uint64_t> bytes =
        ReadNumber(os, CoreFile(device, core, "stats", "memory_usage/device_mem"), kMaxMemoryBytes);
    if (!bytes.ok()) return bytes.status();
    used += *bytes;
  }
  reading.memory = {{.location = Location::kDevice, .used_bytes = used}};
  return absl::OkStatus();
}

absl::Status ReadPower(Os& os, const SysfsDevice& device, DeviceReading& reading) {
  const std::string path = absl::StrCat(device.folder, device.layout.power, "/utilization");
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
    const std::string folder = absl::StrCat(device.folder, device.layout.ecc);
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
  const std::string path =
      absl::StrCat(device.folder, device.layout.health, "/unhealthy_components");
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
    const bool moved = os.List(device.folder + "/neuron_core0/stats/application").ok();
    device.layout = moved ? kLayout231 : kFirstLayout;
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

absl::Status Sysfs::CheckCountsAreLive(const SysfsDevice& device) const {
  const Chip* const chip = FindChip(device.name);
  if (chip != nullptr && !chip->has_counters)
    return absl::NotFoundError("the driver does not count this chip's work while a process runs");
  if (!CountsLive(driver_version_)) {
    return absl::NotFoundError(absl::StrCat("driver ",
                                            driver_version_.empty() ? "(unknown)" : driver_version_,
                                            " counts work only when a process exits"));
  }
  return absl::OkStatus();
}

absl::Status Sysfs::ReadExecutions(Os& os, const SysfsDevice& device, int cores,
                                   const absl::StatusOr<std::vector<uint64_t>>& completed,
                                   DeviceReading& reading) const {
  if (absl::Status live = CheckCountsAreLive(device); !live.ok()) return live;
  if (!completed.ok()) return completed.status();
  const auto sum = [&](const std::vector<uint64_t>& runs) {
    return Count{.raw = absl::c_accumulate(runs, uint64_t{0}),
                 .time = os.Now(),
                 .rule = kRunRule,
                 .epoch = work_epoch_};
  };
  reading.executions["completed"] = sum(*completed);
  for (const auto& [result, status] : kFailedResults) {
    const auto runs = ReadRuns(os, device, cores, status);
    if (runs.ok()) reading.executions[result] = sum(*runs);
  }
  const auto runs = ReadRuns(os, device, cores, "hw_error");
  if (runs.ok()) reading.hardware_errors["execution"] = sum(*runs);
  return absl::OkStatus();
}

// Reports each logical core as the mean of its physical cores, as neuron-monitor does.
absl::Status Sysfs::ReadBusyTime(Os& os, const SysfsDevice& device, int number, int cores,
                                 DeviceReading& reading) const {
  if (absl::Status live = CheckCountsAreLive(device); !live.ok()) return live;
  const absl::StatusOr<int> per_logical = PhysicalPerLogical(device, cores);
  if (!per_logical.ok()) return per_logical.status();
  const int pair = *per_logical;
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
                   .epoch = work_epoch_};
    };
    const auto busy = ReadCounter(os, device, physical, "other_info/nc_time_in_use");
    if (!busy.ok()) return busy.status();
    engines.back().busy.push_back(count(*busy, picoseconds));
    const auto flops = ReadCounter(os, device, physical, "other_info/flop_count");
    if (flops.ok()) engines.back().flops.push_back(count(*flops, kFlopRule));
  }
  for (EngineReading& engine : engines) {
    if (engine.flops.size() != engine.busy.size()) engine.flops.clear();
  }
  reading.engines = std::move(engines);
  return absl::OkStatus();
}

RunCounts Sysfs::Read(Os& os, int cores_per_device, bool with_work,
                      std::map<int, DeviceReading>& devices, std::vector<Source>& sources) {
  if (!with_work) ++work_epoch_;
  RunCounts runs;
  std::map<std::string, std::map<int, absl::Status>> read;
  for (auto& [number, device] : devices_) {
    DeviceReading& reading = devices[number];
    read["memory"][number] = ReadMemory(os, device, reading);
    read["power"][number] = ReadPower(os, device, reading);
    read["ECC errors"][number] = ReadEcc(os, device, reading);
    read["health"][number] = ReadHealth(os, device, reading);
    // Read before the busy time, so that the busy time includes every run that is counted.
    const auto completed = ReadRuns(os, device, cores_per_device, "success");
    for (int core = 0; completed.ok() && core < cores_per_device; ++core) {
      runs[number][number * cores_per_device + core] = (*completed)[core];
    }
    if (!with_work) continue;
    read["busy time"][number] = ReadBusyTime(os, device, number, cores_per_device, reading);
    read["executions"][number] = ReadExecutions(os, device, cores_per_device, completed, reading);
  }
  const auto add = [&](const char* name, const Advice& advice) {
    AddSources(name, read[name], advice, sources);
  };
  add("memory", {"sysfs", "Upgrade aws-neuronx-dkms to 2.8.4 or later."});
  add("power", {"sysfs",
                "Upgrade aws-neuronx-dkms to 2.21.37 or later, and allow it a minute to collect "
                "data. Inf1 does not report its power."});
  add("ECC errors",
      {"sysfs", "Upgrade aws-neuronx-dkms to 2.14.5 or later. Inf1 does not count ECC errors."});
  add("health", {"sysfs",
                 "On Trn2 and later chips, upgrade aws-neuronx-dkms to 2.30.2 or later. Earlier "
                 "chips do not report their health."});
  add("busy time", kWorkAdvice);
  add("executions", kWorkAdvice);
  return runs;
}

}  // namespace accelstat::neuron
