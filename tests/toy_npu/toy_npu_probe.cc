// Reads an imaginary NPU. Its driver has a folder /sys/class/toy/toyN and a node /dev/toyN for each
// device, and counts busy time in sysfs. This is the model for a new chip's probe.
#include <utility>

#include "platform/linux/sensors.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/process/holder_tracker.h"

namespace accelstat {
namespace {

class ToyNpuProbe final : public Probe {
 public:
  explicit ToyNpuProbe(ProbeContext context) : context_(std::move(context)), os_(*context_.os) {}

  Readings Read() override {
    absl::Status why_none = absl::NotFoundError("no device in /sys/class/toy");
    const std::vector<ClassDevice> npus = ListClassDevices(os_, "/sys/class/toy", "toy", why_none);
    if (npus.empty()) {
      return {.sources = {Diagnose("devices", why_none, {.if_absent = "Try: sudo modprobe toy"})}};
    }

    const std::shared_ptr<const ScanResult> scan = context_.scanner->Scan();
    Readings out{.present = true, .sources = {DiagnoseScan(*scan)}};
    for (const ClassDevice& npu : npus) {
      const std::string bus_id(BaseName(npu.folder));
      AddDevice(npu, bus_id, out);
      for (const FollowedProcess& process : scan->processes) {
        if (process.Holds("/dev/" + bus_id)) holders_.AddClient(process, bus_id, os_.Now(), out);
      }
    }
    holders_.AddOwners(*scan, out);
    return out;
  }

 private:
  // A value that cannot be read is left out, and its Source tells `doctor` why.
  void AddDevice(const ClassDevice& npu, const std::string& bus_id, Readings& out) {
    DeviceReading device{
        .bus_id = bus_id, .family = "toy", .vendor = "acme", .model = npu.name, .driver = "toy"};

    const absl::StatusOr<uint64_t> micros = ReadNumber(os_, npu.folder + "/busy_time_us");
    out.sources.push_back(Diagnose("busy time", micros.status(), {"busy_time_us"}, bus_id));
    if (micros.ok()) {
      device.engines = {{{"npu"}, Basis::kMeasured, {{*micros, os_.Now(), DeviceTimeRule(1e-6)}}}};
    }

    const absl::StatusOr<Clock> clock = ReadDevfreq(os_, "/sys/class/devfreq/" + bus_id);
    out.sources.push_back(Diagnose("clock", clock.status(), {"devfreq"}, bus_id));
    if (clock.ok()) device.clocks.emplace_back(*clock).name = "npu";

    const absl::Status temperature = Store(zones_.Read(os_), device.temperatures_celsius);
    out.sources.push_back(Diagnose("temperature", temperature, {"thermal zones"}, bus_id));
    out.devices.push_back(std::move(device));
  }

  const ProbeContext context_;
  Os& os_;
  TemperatureSensors zones_ = TemperatureSensors::OfBlock({"toy"});
  HolderTracker holders_;
};

}  // namespace

ProbeSpec ToyNpuProbeSpec() {
  return {.name = "toy_npu",
          .families = {"toy"},
          .device_nodes = {"/dev/toy"},
          .make = MakeOnLinux<ToyNpuProbe>};
}

}  // namespace accelstat
