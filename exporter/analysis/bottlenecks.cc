#include "exporter/analysis/bottlenecks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "exporter/report/phrases.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"
#include "exporter/views/words.h"

namespace accelstat {
namespace {

// Thresholds, as shares of the run. Any run saturates a thread for a while to load its model.
constexpr double kMajorShare = 0.5;
constexpr double kMinorShare = 0.1;
constexpr double kStallShare = 0.02;

// A command that uses fewer CPUs than this is waiting for something other than a CPU.
constexpr double kWaitingCpus = 0.05;

// Rules of thumb, as shares of a unit: real kernels stay well below the theoretical peak.
constexpr double kSaturatedUnit = 0.6;
constexpr double kFewSms = 0.3;

struct BottleneckList {
  double ShareOf(double seconds) const {
    return wall_seconds > 0 ? std::min(seconds / wall_seconds, 1.0) : 0;
  }

  // Adds the bottleneck if it lasted for at least `min_share` of the run. Returns whether it did.
  bool Add(const char* cause, std::string_view what, double seconds, double min_share) {
    if (ShareOf(seconds) < min_share) return false;
    const std::string share = Percent(ShareOf(seconds));
    list.push_back({cause, absl::StrCat(what, " for ", share, " of the time")});
    return true;
  }

  double wall_seconds = 0;
  std::vector<Bottleneck> list;
};

// "Busy" means only that some kernel ran. The units in use meanwhile say what limited the kernels.
void AddLimitOfKernels(const std::string& name, const DeviceObservation& seen,
                       BottleneckList& found) {
  const auto share_of = [&](const char* unit) -> std::optional<double> {
    const auto activity = seen.activity.find(unit);
    if (activity == seen.activity.end()) return std::nullopt;
    const auto [seconds, busy_seconds] = activity->second;
    if (found.ShareOf(busy_seconds) < kMajorShare) return std::nullopt;
    return std::min(seconds / busy_seconds, 1.0);
  };
  const auto add = [&](const char* cause, const char* only, double share, const char* what) {
    found.list.push_back({cause, absl::StrCat("while ", name, " was busy, ", only, Percent(share),
                                              " of its ", what, " in use")});
  };
  const double bandwidth = share_of(kMemoryBandwidthUnit).value_or(0);
  const double tensor = share_of(kTensorUnit).value_or(0);
  const double sms = share_of(kSmUnit).value_or(1);
  if (bandwidth >= kSaturatedUnit) add("memory_bandwidth", "", bandwidth, "memory bandwidth was");
  if (tensor >= kSaturatedUnit) add("tensor_cores", "", tensor, "tensor cores were");
  if (sms < kFewSms) add("small_kernels", "only ", sms, "SMs were");
}

void AddForDevice(const DeviceReport& device, const DeviceObservation& seen, bool has_command,
                  BottleneckList& found) {
  const std::string& name = device.device;
  const double load = device.busy_seconds ? found.ShareOf(device.busy_seconds->value) : 0;
  // Check the mean first: in a short run, a once-a-second source covers few whole seconds.
  if (load >= 0.9) {
    found.list.push_back(
        {"device_full", absl::StrCat(name, " was busy for ", Percent(load), " of the time")});
  } else {
    found.Add("device_full", name + " was at least 90% busy", seen.full_seconds, kMajorShare);
  }
  AddLimitOfKernels(name, seen, found);
  for (const auto& [reason, seconds] : seen.throttled_seconds) {
    found.Add("throttling", absl::StrCat(name, " was throttled (", KeyInWords(reason), ")"),
              seconds, kMinorShare);
  }
  const Memory memory = MainMemory(seen.last);
  const std::optional<uint64_t> total = memory.total_bytes;
  const bool spills_freely =
      seen.last.unified_memory == true && memory.location == Location::kDevice;
  if (!spills_freely && total > 0U && seen.peak_bytes >= *total - *total / 20) {
    found.list.push_back({"memory", absl::StrCat("the memory of ", name,
                                                 " filled up: ", BytesOf(seen.peak_bytes, total))});
  }
  if (!has_command) return;
  for (const Neighbour& other : device.neighbours) {
    if (other.busy_seconds) {
      found.Add("neighbour", absl::StrCat(NameOf(other), " also used ", name), *other.busy_seconds,
                kMinorShare);
    } else if (&other == &device.neighbours.front() && device.busy_seconds) {
      found.Add(
          "neighbour",
          absl::StrCat(NameOf(other), " also had ", name, " open, and the device did other work"),
          seen.unattributed.total() - device.busy_seconds->value, kMinorShare);
    }
  }
}

}  // namespace

std::vector<Bottleneck> FindBottlenecks(const Observation& seen, const Report& report) {
  BottleneckList found{report.wall_seconds.value_or(0)};
  for (size_t i = 0; i < report.devices.size(); ++i) {
    if (report.devices[i].answer != Answer::kYes) continue;
    AddForDevice(report.devices[i], seen.devices().at(i), report.command.has_value(), found);
  }
  // A thread that spins while it waits for a saturated device is not a bottleneck.
  const bool device_full =
      std::any_of(found.list.begin(), found.list.end(),
                  [](const Bottleneck& one) { return one.cause == "device_full"; });
  const HostObservation& host = seen.host();
  const bool waited =
      report.command && TotalSeconds(report.command->cpu) < kWaitingCpus * found.wall_seconds;
  if (waited && std::none_of(report.devices.begin(), report.devices.end(),
                             [](const auto& device) { return device.answer == Answer::kYes; })) {
    return {};
  }
  const double full_seconds = waited ? 0 : host.full_seconds;
  if (!found.Add("all_cpus", "the CPUs were at least 90% busy", full_seconds, kMajorShare) &&
      !device_full &&
      !found.Add("cpu_thread", "a thread used at least 90% of a CPU",
                 seen.command().full_thread_seconds, kMajorShare)) {
    found.Add("cpu_thread", "a process used about one CPU (probably one saturated thread)",
              seen.command().one_cpu_seconds, kMajorShare);
  }
  found.Add("throttling", "thermal pressure was elevated", host.hot_seconds, kMinorShare);
  found.Add("memory", "the system was short of memory", host.short_of_memory_seconds, kMinorShare);
  found.Add("memory", "tasks were stalled on memory", host.memory_stall_seconds, kStallShare);
  return found.list;
}

}  // namespace accelstat
