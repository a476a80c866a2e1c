#include "platform/probes/mediatek/apu.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/probes/mediatek/apu_files.h"

namespace accelstat::mediatek {

Apu::Apu(Os& os, const Board& board, const std::set<std::string>& intrusive,
         absl::Duration interval)
    : os_(os),
      model_(board.name + " APU"),
      may_ask_clocks_(intrusive.contains("apu_clock")),
      residency_(board.apu_power_tracked, interval),
      load_(os, interval, intrusive.contains("apu_ftrace")) {}

// A device's name starts with an address that differs from board to board.
void Apu::FindPower() {
  power_devices_.clear();
  why_no_power_ = Store(FindEnding(os_, "/sys/bus/platform/devices", {"apu_top_3", "apusys_rv"}),
                        power_devices_);
  wakeup_source_.clear();
  constexpr char kWakeups[] = "/sys/class/wakeup";
  for (const std::string& name : OrEmpty(ListNumbered(os_, kWakeups, "wakeup"))) {
    const std::string folder = absl::StrCat(kWakeups, "/", name);
    if (OrEmpty(ReadWord(os_, folder + "/name")).ends_with("_apupwr")) wakeup_source_ = folder;
  }
}

// A node in the device tree proves nothing: mainline Linux has no driver for it.
void Apu::Find() {
  has_apusys_ = !absl::IsNotFound(os_.CheckAccess("/dev/apusys")) ||
                os_.List("/sys/class/misc/apusys").ok() || os_.List("/proc/aputag").ok();
  if (has_apusys_) {
    FindPower();
    caps_ = FindCaps(os_);
  } else {
    remote_processor_ = FindRemoteProcessor(os_);
  }
  if (has_apusys_ || remote_processor_.ok()) zones_.Find(os_);
}

// Asking powers the APU up, so one that sleeps is left alone.
void Apu::AddTrueClocks(bool powered, DeviceReading& device) {
  if (!powered) return;
  if (asking_.Due(os_.Now())) true_clocks_ = AskTrueClocks(os_);
  for (const auto& [name, hertz] : OrEmpty(true_clocks_)) {
    auto clock = device.clocks.begin();
    while (clock != device.clocks.end() && clock->name != name) ++clock;
    if (clock == device.clocks.end()) clock = device.clocks.insert(clock, {name});
    clock->hertz = hertz;
  }
}

void Apu::ReadApusys(ProcessScanner& scan, DeviceReading& device, Readings& out) {
  device.driver = "apusys";
  const auto note = [&](const char* name, const absl::Status& status, std::string_view gives,
                        std::string_view cure = "") {
    out.sources.push_back(DiagnoseOnBoard(name, status, gives, cure, device.bus_id));
  };
  std::optional<Residency::Reading> power;
  absl::Status awake = Store(residency_.Read(os_, power_devices_, wakeup_source_), power);
  if (power) device.awake[""] = power->awake;
  if (!power) KeepWorst(awake, why_no_power_);

  load_.Advance(power, scan);
  load_.Report(*scan.Scan(load_.Unnamed()), device, out);
  note("awake time", awake, power ? power->source : "");
  note("queues", Store(ReadQueues(os_), device.queue_depths), "/sys/class/misc/apusys/queue");
  note("clock cap", caps_.ok() ? ReadCaps(os_, *caps_, device) : caps_.status(), "devfreq");
  if (!may_ask_clocks_) {
    note("clock", absl::NotFoundError("asking for it wakes the APU and fills dmesg"), "",
         "If that will do, run as root with --intrusive=apu_clock");
    return;
  }
  AddTrueClocks(!power || power->powered, device);
  note("clock", true_clocks_.status(), "debugfs, every 10 s while the APU is powered",
       "Mount debugfs: sudo mount -t debugfs none /sys/kernel/debug");
}

void Apu::ReadRemoteProcessor(DeviceReading& device, Readings& out) {
  device.driver = "remoteproc";
  device.users_hidden = true;
  const auto note = [&](const char* name, const absl::Status& status, std::string_view gives) {
    out.sources.push_back(DiagnoseOnBoard(name, status, gives, "", device.bus_id));
  };
  note("busy time", absl::NotFoundError("its driver counts no time, and its clocks stay on"), "");
  note("state", Store(ReadIsRunning(os_, *remote_processor_), device.firmware_running),
       *remote_processor_);
  note("interrupts", Store(ReadInterrupts(os_), device.interrupts),
       "/proc/interrupts: they rise while it works");
}

void Apu::Read(ProcessScanner& scan, Readings& out) {
  if (finding_.Due(os_.Now())) Find();
  if (!has_apusys_ && !remote_processor_.ok()) {
    out.sources.push_back(DiagnoseOnBoard(
        "APU", absl::NotFoundError("there is no /dev/apusys, and no remote processor named apu"),
        "", "It needs MediaTek's kernel and driver. On Genio, also load the apusys overlay.", ""));
    return;
  }
  DeviceReading device{.bus_id = "apu", .family = "apu", .vendor = "mediatek", .model = model_};
  has_apusys_ ? ReadApusys(scan, device, out) : ReadRemoteProcessor(device, out);
  out.sources.push_back(DiagnoseOnBoard("temperature",
                                        Store(zones_.Read(os_), device.temperatures_celsius),
                                        "thermal zones", "", device.bus_id));
  out.devices.push_back(std::move(device));
}

}  // namespace accelstat::mediatek
