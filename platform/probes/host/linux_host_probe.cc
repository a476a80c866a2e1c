// The machine around the accelerators: CPU, memory, pressure and energy.
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/linux/proc_files.h"
#include "platform/linux/rapl.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/probes/host/cpu_clocks.h"
#include "platform/probes/host/cpu_sensors.h"
#include "platform/probes/host/dram_traffic.h"

namespace accelstat {
namespace {

constexpr std::string_view kMountProc = "Mount /proc, or point --rootfs at a root that has it.";

std::string ReadOsName(Os& os) {
  const std::string release = OrEmpty(ReadFile(os, "/etc/os-release"));
  if (release.empty() && !absl::IsNotFound(os.CheckAccess("/system/build.prop"))) return "Android";
  std::string_view name = FindValue(release, "PRETTY_NAME", '=').value_or("Linux");
  for (const std::string_view quote : {"\"", "'"}) {
    if (absl::ConsumePrefix(&name, quote)) absl::ConsumeSuffix(&name, quote);
  }
  return std::string(name);
}

class LinuxHostProbe final : public Probe {
 public:
  explicit LinuxHostProbe(const ProbeContext& context) : os_(context.os) {}

  Readings Read() override {
    if (naming_.Due(os_->Now())) ReadNames();
    HostReading host{.gauges = names_};
    const absl::Status cpu_time = ReadCpuTime(host);
    const absl::Status memory = ReadMemory(host.gauges);
    std::vector<Source> sources = {
        Diagnose("CPU time", cpu_time, {"/proc/stat", kMountProc}),
        Diagnose("memory", memory, {"/proc/meminfo", kMountProc}),
        Diagnose("pressure", ReadPressure(host),
                 {"/proc/pressure", "It needs a kernel with CONFIG_PSI, booted with psi=1."}),
        Diagnose("CPU clocks", Store(clocks_.Read(*os_), host.gauges.cpu_frequency_hertz),
                 {"cpufreq", "It needs a cpufreq driver, which a virtual machine lacks."}),
        Diagnose("CPU temperature", Store(sensors_.Read(*os_), host.gauges.temperatures_celsius),
                 {"hwmon or thermal zones",
                  "A virtual machine has none. Else try: sudo modprobe coretemp (AMD: k10temp)"})};
    ReadEnergy(host, sources);
    sources.push_back(dram_traffic_.Read(*os_, host));
    return {.present = true,
            .failed = !cpu_time.ok() && !memory.ok(),
            .host = std::move(host),
            .sources = std::move(sources),
            .can_wait = true};
  }

 private:
  void ReadNames() {
    names_.hostname = ReadWord(*os_, "/proc/sys/kernel/hostname").value_or("");
    names_.os = ReadOsName(*os_);
    if (!cpu_info_) cpu_info_ = os_->Read("/proc/cpuinfo", 0, 512).value_or("");
    names_.model = FindValue(*cpu_info_, "model name", ':').value_or("");
    for (const char* path : {"/sys/class/dmi/id/product_name", "/proc/device-tree/model",
                             "/sys/firmware/devicetree/base/model"}) {
      names_.model = ReadWord(*os_, path).value_or(names_.model);
    }
  }

  absl::Status ReadCpuTime(HostReading& host) {
    const auto cpus = ReadAndParse(*os_, "/proc/stat", ParseProcStat, kLargeFileBytes);
    if (!cpus.ok()) return cpus.status();
    const Instant now = os_->Now();
    CountRule rule = KernelTimeRule(1.0 / os_->TicksPerSecond());
    rule.max_dip = 3;  // Idle time falls by more when a CPU comes back online, and stays there.
    for (size_t mode = 0; mode < cpus->front().by_mode.size(); ++mode) {
      std::vector<Count>& counts = host.cpu_time[std::string(kCpuModes.at(mode))];
      for (const CpuTicks& cpu : *cpus) {
        counts.push_back({cpu.by_mode[mode], now, rule, absl::StrCat(cpu.cpu)});
      }
    }
    host.gauges.cpus = static_cast<int>(cpus->size());
    return absl::OkStatus();
  }

  absl::Status ReadMemory(Host& host) {
    const absl::StatusOr<MemInfo> info = ReadAndParse(*os_, "/proc/meminfo", ParseMemInfo);
    if (!info.ok()) return info.status();
    host.memory_total_bytes = info->total_bytes;
    host.memory_available_bytes = info->available_bytes;
    host.memory_available_estimated = info->available_estimated;
    host.swap_total_bytes = info->swap_total_bytes;
    host.swap_used_bytes = info->swap_used_bytes;
    if (!info->available_bytes) return ParseError("/proc/meminfo", "it gives no available memory");
    return absl::OkStatus();
  }

  absl::Status ReadPressure(HostReading& host) {
    absl::Status failure;
    for (const char* resource : {"cpu", "io", "memory"}) {
      const absl::StatusOr<uint64_t> micros =
          ReadAndParse(*os_, absl::StrCat("/proc/pressure/", resource), ParsePressure);
      KeepWorst(failure, micros.status());
      if (micros.ok()) host.pressure[resource] = {{*micros, os_->Now(), KernelTimeRule(1e-6)}};
    }
    return failure;
  }

  void ReadEnergy(HostReading& host, std::vector<Source>& sources) {
    const absl::Status package = Store(rapl_.Read(*os_, "package"), host.package_energy);
    sources.push_back(Diagnose("package energy", package, kRaplAdvice));
    // On AMD the zone reads MSR_AMD_CORE_ENERGY_STATUS, which counts one core and not all.
    const std::string_view vendor = FindValue(*cpu_info_, "vendor_id", ':').value_or("");
    const absl::Status cores =
        vendor == "AuthenticAMD" || vendor == "HygonGenuine"
            ? absl::UnimplementedError("this CPU's core zone counts a single core")
            : Store(rapl_.Read(*os_, "core"), host.cpu_energy);
    const absl::Status dram = Store(rapl_.Read(*os_, "dram"), host.dram_energy);
    if (absl::IsNotFound(package) && !cores.ok() && !dram.ok()) return;  // One line says it all.
    sources.push_back(Diagnose("CPU energy", cores, {"RAPL"}));
    sources.push_back(Diagnose("DRAM energy", dram, {"RAPL"}));
  }

  std::shared_ptr<Os> os_;
  RateLimiter naming_{absl::Minutes(1)};
  Host names_;
  std::optional<std::string> cpu_info_;  // Its first lines. Read once: it is slow to produce.
  CpuClocks clocks_;
  CpuSensors sensors_;
  Rapl rapl_;
  DramTraffic dram_traffic_;
};

}  // namespace

ProbeSpec LinuxHostProbeSpec() { return {.name = "host", .make = MakeOnLinux<LinuxHostProbe>}; }

}  // namespace accelstat
