// Only the files named here are safe to read: others in the same folders call the APU's firmware.
#include "platform/probes/mediatek/apu.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "platform/linux/interrupts.h"

namespace accelstat::mediatek {
namespace {

// How long the firmware keeps the APU powered after a query is not published. This is an allowance.
constexpr double kWakeSeconds = 0.1;

constexpr char kInterruptsGive[] = "/proc/interrupts; the count rises while the APU works";

constexpr absl::Duration kClockQueryPeriod = absl::Seconds(10);

// Returns the devices whose runtime PM may follow the APU's power, the best first. Device trees
// name them in several ways, even `power-controller`, but the first one's driver keeps its name.
absl::StatusOr<std::vector<std::string>> FindPowerDevices(Os& os) {
  constexpr char kDriver[] = "/sys/bus/platform/drivers/apu_top_3";
  absl::StatusOr<std::vector<std::string>> named = FindBySuffix(
      os, "/sys/bus/platform/devices", {"apu_top_3", "apu-top-3", "apusys_rv", "apusys-rv"});
  std::vector<std::string> folders;
  for (const std::string& name : OrEmpty(os.List(kDriver))) {
    // A device is named ADDRESS.NODE or PARENT:NODE, unlike the driver's own files.
    if (name.find_first_of(".:") != std::string::npos) {
      folders.push_back(absl::StrCat(kDriver, "/", name));
    }
  }
  if (folders.empty()) return named;
  if (named.ok()) folders.insert(folders.end(), named->begin(), named->end());
  return folders;
}

// Returns the number of queued commands by engine.
absl::StatusOr<Gauges> ReadQueues(Os& os) {
  constexpr std::pair<const char*, const char*> kQueues[] = {
      {"dla", "mdla"}, {"dsp", "vpu"}, {"dma", "edma"}};
  Gauges depths;
  absl::Status failure;
  for (const auto& [file, engine] : kQueues) {
    const absl::StatusOr<uint64_t> depth =
        ReadNumber(os, absl::StrCat("/sys/class/misc/apusys/queue/", file, "_task_num"), 100'000);
    KeepWorst(failure, depth.status());
    if (depth.ok()) depths[engine] = static_cast<double>(*depth);
  }
  if (depths.empty()) return failure;
  return depths;
}

// Parses lines such as `PLL_MDLA : opp 0 , 900000(kHz)` into hertz by engine.
std::optional<Gauges> ParsePllStatus(std::string_view text) {
  Gauges hertz;
  for (const auto& [pll, engine] : {std::pair("PLL_MDLA", "mdla"), {"PLL_VPU", "vpu"}}) {
    const std::string_view value = FindValue(text, pll, ':').value_or("");
    const std::optional<uint64_t> kilohertz = NumberAfter(value, ",");
    if (value.ends_with("(kHz)") && kilohertz > 0U && *kilohertz < 10'000'000) {
      hertz[engine] = static_cast<double>(*kilohertz) * 1e3;
    }
  }
  return hertz.empty() ? std::nullopt : std::optional(hertz);
}

// This is intrusive: it writes to debugfs, sends the firmware a message and adds lines to dmesg.
absl::StatusOr<Gauges> QueryActualClocks(Os& os) {
  constexpr char kPath[] = "/sys/kernel/debug/apusys/power";
  if (absl::Status status = os.Write(kPath, "curr_status 0"); !status.ok()) return status;
  return ReadBoardFile(os, kPath, ParsePllStatus);
}

absl::StatusOr<bool> ReadIsRunning(Os& os, const std::string& remote_processor) {
  const absl::StatusOr<std::string> state = ReadWord(os, remote_processor + "/state");
  if (!state.ok()) return state.status();
  // The states are those of Linux's remoteproc_sysfs.c.
  if (*state == "running" || *state == "attached") return true;
  if (*state == "offline" || *state == "suspended" || *state == "crashed") return false;
  return ParseError(remote_processor + "/state", QuoteRedacted(*state));
}

InterruptLines FirstLineOf(std::vector<std::string_view> suffixes) {
  return {.device = "APU", .suffixes = std::move(suffixes), .only_first = true};
}

}  // namespace

Apu::Apu(Os& os, const Board& board, const ProbeOptions& options)
    : os_(os),
      board_(board),
      may_query_clocks_(options.intrusive.contains("apu_clock")),
      awake_(board.apu_power_tracked ? absl::ZeroDuration() : absl::InfiniteDuration(),
             options.interval),
      load_(os, options.interval, options.intrusive.contains("apu_ftrace")),
      clock_query_(kClockQueryPeriod) {}

// The device tree cannot show that the APU is usable, because mainline Linux has no driver for it.
void Apu::Discover() {
  has_apusys_ = !absl::IsNotFound(os_.CheckAccess("/dev/apusys")) ||
                os_.List("/sys/class/misc/apusys").ok() || os_.List("/proc/aputag").ok();
  absl::Status ignored;
  if (!has_apusys_) {
    remote_processor_.clear();
    for (const auto& [folder, name] :
         ListClassDevices(os_, "/sys/class/remoteproc", "remoteproc", ignored)) {
      const bool is_apu = name == "apu" || name.ends_with(".apu");
      if (is_apu && remote_processor_.empty()) remote_processor_ = folder;
    }
    return;
  }
  power_devices_ = FindPowerDevices(os_);
  wakeup_source_.clear();
  for (const auto& [folder, name] : ListClassDevices(os_, "/sys/class/wakeup", "wakeup", ignored)) {
    if (name.ends_with("_apupwr")) wakeup_source_ = folder;
  }
  devfreq_devices_ =
      FindBySuffix(os_, "/sys/class/devfreq",
                   {":mdla_devfreq", ":mdla-devfreq", ":vpu_devfreq", ":vpu-devfreq"});
}

// The driver always reports a full load to devfreq, so cur_freq is the thermal cap, not the clock.
absl::Status Apu::ReadClockCaps(DeviceReading& device) const {
  absl::Status failure = devfreq_devices_.status();
  for (const std::string& folder : OrEmpty(devfreq_devices_)) {
    const absl::StatusOr<Clock> cap = ReadDevfreq(os_, folder);
    KeepWorst(failure, cap.status());
    if (!cap.ok()) continue;
    device.clocks.push_back({.name = absl::StrContains(BaseName(folder), "mdla") ? "mdla" : "vpu",
                             .max_hertz = cap->max_hertz,
                             .limit_hertz = cap->hertz});
    if (cap->max_hertz) device.throttled["thermal"] |= cap->hertz < cap->max_hertz;
  }
  return failure;
}

void Apu::AddActualClocks(DeviceReading& device) {
  if (clock_query_.Due(os_.Now())) actual_clocks_ = QueryActualClocks(os_);
  for (const auto& [name, hertz] : OrEmpty(actual_clocks_)) {
    auto clock = device.clocks.begin();
    while (clock != device.clocks.end() && clock->name != name) ++clock;
    if (clock == device.clocks.end()) clock = device.clocks.insert(clock, {name});
    clock->hertz = hertz;
  }
}

void Apu::ReadApusys(ProcessScanner& scanner, DeviceReading& device, Readings& out) {
  device.driver = "apusys";
  std::optional<AwakeTracker::Reading> power;
  absl::Status awake = Store(awake_.Read(os_, OrEmpty(power_devices_), wakeup_source_), power);
  if (power) device.awake[""] = power->awake;
  if (!power) KeepWorst(awake, power_devices_.status());

  // The firmware answers each command with this interrupt: see apusys_rv/apu_ipi.c.
  const absl::Status interrupts =
      Store(ReadInterrupts(os_, FirstLineOf({" apu_ipi"})), device.interrupts);

  load_.ReadCommands(power, device.interrupts, scanner);
  const std::shared_ptr<const ScanResult> scan = scanner.Scan(load_.UnidentifiedPids());
  load_.AddReadings(*scan, device, out);
  Accounting& accounting = device.accounting;
  accounting.users_hidden = board_.android || !scan->status.ok();
  accounting.awake_misses_work = !board_.apu_power_tracked || load_.power_unreliable();
  accounting.wake_seconds = kWakeSeconds;
  if (may_query_clocks_) {
    accounting.awake_noise_ratio = kWakeSeconds / absl::ToDoubleSeconds(kClockQueryPeriod);
  }
  const BoardSources sources{out.sources, device.bus_id};
  sources.Add("awake time", awake, power ? power->source : "");
  sources.Add("interrupts", interrupts, kInterruptsGive);
  sources.Add("queues", Store(ReadQueues(os_), device.queue_depths),
              "/sys/class/misc/apusys/queue");
  sources.Add("clock cap", ReadClockCaps(device), "devfreq");
  if (!may_query_clocks_) {
    sources.Add("clock", absl::NotFoundError("reading the clock wakes the APU and fills dmesg"), "",
                "To read it anyway, run as root with --intrusive=apu_clock");
    return;
  }
  if (!power || power->powered) AddActualClocks(device);  // The query would wake a suspended APU.
  sources.Add("clock", actual_clocks_.status(), "debugfs, every 10 s while the APU is powered",
              "Mount debugfs: sudo mount -t debugfs none /sys/kernel/debug");
}

void Apu::ReadRemoteProcessor(DeviceReading& device, const BoardSources& sources) {
  device.driver = "remoteproc";
  device.accounting.users_hidden = true;
  sources.Add("busy time", absl::NotFoundError(
                               "this APU's driver counts no time, and its clocks are always on"));
  sources.Add("state", Store(ReadIsRunning(os_, remote_processor_), device.firmware_running),
              remote_processor_);
  sources.Add("interrupts",
              Store(ReadInterrupts(os_, FirstLineOf({"pu-remoteproc", ".apu"})), device.interrupts),
              kInterruptsGive);
}

void Apu::Read(ProcessScanner& scanner, Readings& out) {
  if (discovery_.Due(os_.Now())) Discover();
  if (!has_apusys_ && remote_processor_.empty()) {
    BoardSources{out.sources}.Add(
        "APU", absl::NotFoundError("there is no /dev/apusys, and no remote processor named apu"),
        "", "The APU needs MediaTek's kernel and driver. On Genio, also load the apusys overlay.");
    return;
  }
  DeviceReading device{
      .bus_id = "apu", .family = "apu", .vendor = "mediatek", .model = board_.name + " APU"};
  const BoardSources sources{out.sources, device.bus_id};
  has_apusys_ ? ReadApusys(scanner, device, out) : ReadRemoteProcessor(device, sources);
  sources.Add("temperature", Store(zones_.Read(os_), device.temperatures_celsius), "thermal zones");
  out.devices.push_back(std::move(device));
}

}  // namespace accelstat::mediatek
