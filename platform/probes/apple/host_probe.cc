#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/macos/queries.h"
#include "platform/probes/apple/system.h"
#include "platform/probes/apple/temperature.h"

namespace accelstat {
namespace apple {
namespace {

// A cluster's own channel, such as PCPU1, gives the clock that was requested. The channel of its
// power manager, PCPM1, gives the actual clock, which is 7 to 9 % lower under load.
const ValueTree* FindActualClock(const ValueTree& sample, const std::string& cluster) {
  const std::string name = absl::StrReplaceAll(cluster, {{"CPU", "CPM"}});
  for (const ValueTree& channel : sample["channels"].items()) {
    if (channel["name"].text() == name) return &channel;
  }
  return nullptr;
}

class MacHostProbe final : public Probe {
 public:
  explicit MacHostProbe(std::shared_ptr<Os> os) : os_(std::move(os)) {}

  Readings Read() override {
    if (names_limiter_.Due(os_->Now())) ReadNames();
    HostReading host{.gauges = names_};
    Host& gauges = host.gauges;
    const absl::Status cpu_time = ReadCpuTime(host);
    const absl::Status memory = ReadMemory(gauges);
    const absl::StatusOr<double>& celsius = thermometer_.Read(*os_);
    if (celsius.ok()) gauges.temperatures_celsius["cpu"] = *celsius;
    const absl::StatusOr<std::string_view> clocks = ReadClocks(gauges);
    constexpr char kNeedsSilicon[] = "This needs Apple Silicon, outside a virtual machine.";
    std::vector<Source> sources = {
        DiagnoseOnMac("CPU time", cpu_time, {"host_processor_info"}),
        DiagnoseOnMac("memory", memory, {"host_statistics64"}),
        DiagnoseOnMac("swap", ReadSwap(gauges), {"vm.swapusage"}),
        DiagnoseOnMac("CPU clocks", clocks.status(), {clocks.value_or(""), kNeedsSilicon}),
        DiagnoseOnMac("CPU temperature", celsius.status(),
                      {"the mean of the CPU's sensors", kNeedsSilicon}),
        DiagnoseOnMac("thermal pressure", ReadThermalPressure(gauges), {"notifyd"})};
    return {.present = true,
            .failed = !cpu_time.ok() && !memory.ok(),
            .host = std::move(host),
            .sources = std::move(sources)};
  }

 private:
  void ReadNames() {
    const std::string version = SysctlText(*os_, "kern.osproductversion");
    names_.hostname = SysctlText(*os_, "kern.hostname");
    names_.os = absl::StrCat("macOS", version.empty() ? "" : " ", version);
    names_.model = SysctlText(*os_, "hw.model");
    system_ = ReadSystem(*os_);
  }

  absl::Status ReadCpuTime(HostReading& host) {
    const absl::StatusOr<ValueTree> cpus = os_->Query({mac_topic::kCpuTicks});
    if (!cpus.ok()) return cpus.status();
    const Instant now = os_->Now();
    CountRule rule = KernelTimeRule(1.0 / os_->TicksPerSecond());
    rule.modulus = uint64_t{1} << 32U;
    int number = 0;
    for (const ValueTree& cpu : cpus->items()) {
      for (const auto& [mode, ticks] : cpu.entries()) {
        if (!ticks.count()) continue;
        host.cpu_time[mode].push_back({*ticks.count(), now, rule, absl::StrCat(number)});
      }
      ++number;
    }
    if (host.cpu_time.empty()) return ParseError("the CPU ticks", "the list is empty");
    host.gauges.cpus = number;
    return absl::OkStatus();
  }

  // Computes used memory as Activity Monitor does for "Memory Used".
  absl::Status ReadMemory(Host& host) {
    const uint64_t level = OrEmpty(SysctlNumber(*os_, "kern.memorystatus_vm_pressure_level"));
    if (level == 1 || level == 2 || level == 4)
      host.memory_pressure_level = static_cast<int>(level);
    uint64_t page_bytes = 0;
    ValueTree pages;
    absl::Status status = Store(SysctlNumber(*os_, "hw.memsize"), host.memory_total_bytes);
    if (system_.translated) status.Update(system_.silicon);
    status.Update(Store(SysctlNumber(*os_, "hw.pagesize"), page_bytes));
    status.Update(Store(os_->Query({mac_topic::kMemoryPages}), pages));
    if (!status.ok()) return status;
    double used = 0;
    for (const std::string_view kind : {"internal", "wired", "compressor", "purgeable"}) {
      const std::optional<double> count = pages[kind].number();
      if (!count) return ParseError("the page counts", absl::StrCat("missing ", kind));
      used += (kind == "purgeable" ? -*count : *count) * static_cast<double>(page_bytes);
    }
    if (used <= 0 || used > static_cast<double>(*host.memory_total_bytes)) {
      return ParseError("the page counts", "their sum does not fit the memory size");
    }
    host.memory_available_bytes = *host.memory_total_bytes - static_cast<uint64_t>(used);
    return absl::OkStatus();
  }

  absl::Status ReadSwap(Host& host) {
    const absl::StatusOr<ValueTree> usage = os_->Query({mac_topic::kSysctl, "vm.swapusage"});
    if (!usage.ok()) return usage.status();
    // The value is a struct xsw_usage: total, available and used bytes.
    host.swap_used_bytes = IntegerAt<uint64_t>(usage->bytes(), 16);
    if (!host.swap_used_bytes) return ParseError("vm.swapusage", "the value is too short");
    host.swap_total_bytes = IntegerAt<uint64_t>(usage->bytes(), 0);
    return absl::OkStatus();
  }

  // Returns a description of the source.
  absl::StatusOr<std::string_view> ReadClocks(Host& host) {
    if (!system_.silicon.ok()) return absl::NotFoundError("this machine reports no CPU clocks");
    if (absl::Status status = tables_.Load(*os_); !status.ok()) return status;
    const auto sample = SampleChannels(*os_, "CPU Stats/CPU Complex Performance States");
    if (!sample.ok()) return sample.status();
    bool any_table = false;
    bool any_requested = false;
    for (const ValueTree& channel : (*sample)["channels"].items()) {
      const std::string name(channel["name"].text());
      const std::vector<double> table = tables_.ForCluster(name);
      if (table.empty()) continue;
      any_table = true;
      const ValueTree* const actual = FindActualClock(*sample, name);
      any_requested = any_requested || actual == nullptr;
      // On macOS 27 a cluster can appear idle while its CPUs are busy, so 0 is ignored.
      const std::optional<double> hertz =
          clocks_[name].Advance(actual != nullptr ? *actual : channel, table);
      if (hertz > 0) host.cpu_frequency_hertz[name] = *hertz;
    }
    if (!any_table) return absl::NotFoundError("pmgr has no table for any cluster");
    return any_requested ? "IOReport: the requested clocks, which can exceed the actual ones"
                         : "IOReport: the actual clocks";
  }

  absl::Status ReadThermalPressure(Host& host) {
    const absl::StatusOr<ValueTree> response = os_->Query({mac_topic::kThermalPressure});
    if (!response.ok()) return response.status();
    const std::optional<uint64_t> level = response->count();
    if (!level || *level >= std::size(kThermalPressures)) {
      return ParseError("the thermal pressure", "unknown level");
    }
    host.thermal_pressure = static_cast<int>(*level);
    return absl::OkStatus();
  }

  const std::shared_ptr<Os> os_;
  RateLimiter names_limiter_{absl::Minutes(1)};
  Host names_;
  System system_;
  ClockTables tables_;
  std::map<std::string, ClockMeter> clocks_;
  Thermometer thermometer_ = Thermometer::ForCpu();
};

}  // namespace
}  // namespace apple

ProbeSpec MacHostProbeSpec() {
  return {.name = "host", .make = [](const ProbeContext& context) -> std::unique_ptr<Probe> {
            return context.os->IsMac() ? std::make_unique<apple::MacHostProbe>(context.os)
                                       : nullptr;
          }};
}

}  // namespace accelstat
