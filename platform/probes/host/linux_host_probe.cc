// Reads the Linux host: CPU, memory, pressure and energy.
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/linux/proc_files.h"
#include "platform/linux/rapl.h"
#include "platform/linux/sensors.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/probes/host/cpu_clocks.h"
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

// Lists the CPUs' temperature sensors in hwmon, or else their thermal zones.
std::vector<Sensor> ListCpuSensors(Os& os, absl::Status& why_none) {
  // The chips and labels of whole packages, from coretemp.c and k10temp.c in Linux's drivers/hwmon.
  constexpr std::pair<std::string_view, std::string_view> kPackageSensors[] = {
      {"coretemp", "Package id"}, {"k10temp", "Tctl"}, {"k10temp", "Tdie"}};
  // From x86_pkg_temp_thermal.c, and the device trees of Broadcom, MediaTek and Rockchip.
  const std::vector<std::string_view> zone_prefixes = {"x86_pkg_temp", "cpu",     "soc-thermal",
                                                       "package-",     "bigcore", "littlecore"};
  std::vector<Sensor> sensors;
  why_none = absl::NotFoundError("no CPU sensor in /sys/class/hwmon or /sys/class/thermal");
  for (const ClassDevice& chip : ListClassDevices(os, "/sys/class/hwmon", "hwmon", why_none)) {
    for (const auto& [name, label_prefix] : kPackageSensors) {
      if (chip.name != name) continue;
      for (const Sensor& sensor : ListHwmonSensors(os, chip, "temp", "_input", why_none)) {
        if (sensor.label.starts_with(label_prefix)) sensors.push_back(sensor);
      }
    }
  }
  if (sensors.empty()) sensors = ListThermalZones(os, zone_prefixes, why_none);

  std::map<std::string, int> copies;  // Each socket has a sensor with the same label.
  for (Sensor& sensor : sensors) {
    const int copy = ++copies[sensor.label];
    if (copy > 1) absl::StrAppend(&sensor.label, " (", copy, ")");
  }
  return sensors;
}

class LinuxHostProbe final : public Probe {
 public:
  explicit LinuxHostProbe(const ProbeContext& context) : os_(context.os) {}

  Readings Read() override {
    if (name_refresh_.Due(os_->Now())) ReadNames();
    HostReading host{.gauges = names_};
    const absl::Status cpu_time = ReadCpuTime(host);
    const absl::Status memory = ReadMemory(host.gauges);
    std::vector<Source> sources = {
        Diagnose("CPU time", cpu_time, {"/proc/stat", kMountProc}),
        Diagnose("memory", memory, {"/proc/meminfo", kMountProc}),
        Diagnose("pressure", ReadPressure(host),
                 {"/proc/pressure", "This needs a kernel with CONFIG_PSI, booted with psi=1."}),
        Diagnose("CPU clocks", Store(clocks_.Read(*os_), host.gauges.cpu_frequency_hertz),
                 {"cpufreq", "This needs a cpufreq driver, which a virtual machine lacks."}),
        Diagnose("CPU temperature", Store(sensors_.Read(*os_), host.gauges.temperatures_celsius),
                 {"hwmon or thermal zones",
                  "A virtual machine has no sensors. Otherwise, try: sudo modprobe coretemp (AMD: "
                  "k10temp)"})};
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
    names_.model = ReadWord(*os_, "/sys/class/dmi/id/product_name").value_or(names_.model);
    names_.model = ReadDeviceTreeModel(*os_).value_or(names_.model);
  }

  absl::Status ReadCpuTime(HostReading& host) {
    const auto cpus = ReadAndParse(*os_, "/proc/stat", ParseProcStat, kLargeFileBytes);
    if (!cpus.ok()) return cpus.status();
    const Instant now = os_->Now();
    CountRule rule = KernelTimeRule(1.0 / os_->TicksPerSecond());
    rule.max_dip = 3;  // A larger fall in idle time is lasting: the CPU came back online.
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
    if (!info->available_bytes)
      return ParseError("/proc/meminfo", "the available memory is missing");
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
    if (absl::IsNotFound(package) && !cores.ok() && !dram.ok()) return;  // One diagnosis is enough.
    sources.push_back(Diagnose("CPU energy", cores, {"RAPL"}));
    sources.push_back(Diagnose("DRAM energy", dram, {"RAPL"}));
  }

  std::shared_ptr<Os> os_;
  RateLimiter name_refresh_{absl::Minutes(1)};
  Host names_;
  std::optional<std::string> cpu_info_;  // The start of /proc/cpuinfo, which is slow to read.
  CpuClocks clocks_;
  TemperatureSensors sensors_{ListCpuSensors};
  Rapl rapl_;
  DramTraffic dram_traffic_;
};

}  // namespace

ProbeSpec LinuxHostProbeSpec() { return {.name = "host", .make = MakeOnLinux<LinuxHostProbe>}; }

}  // namespace accelstat
