// Every device and process that reports through DRM's fdinfo, whatever the driver.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/linux/drm/devices.h"
#include "platform/linux/drm/drivers.h"
#include "platform/probe.h"
#include "platform/probes/drm/client_reader.h"
#include "platform/probes/drm/device_clients.h"

namespace accelstat {
namespace {

// What one look at the processes found.
struct Sight {
  std::shared_ptr<const ScanResult> scan;
  std::vector<Handle> handles;  // They point into it.
};

// Whether only the counts have changed.
bool GoesOn(const Sight& before, const Sight& after) {
  const auto same_process = [](const FollowedProcess& a, const FollowedProcess& b) {
    return a.owner.key == b.owner.key && a.owner.labels == b.owner.labels && a.owner.cpu &&
           b.owner.cpu;
  };
  const auto same_handle = [](const Handle& a, const Handle& b) {
    const auto engines = [](const Handle& handle) {
      return handle.info ? handle.info->engines.size() : 0;
    };
    return a.process->owner.pid == b.process->owner.pid && a.bus_id == b.bus_id && a.id == b.id &&
           a.sleep_count == b.sleep_count && a.wakefulness == b.wakefulness &&
           a.failure.code() == b.failure.code() && engines(a) == engines(b);
  };
  const std::vector<FollowedProcess>& old = before.scan->processes;
  const std::vector<FollowedProcess>& now = after.scan->processes;
  return before.scan->status.ok() == after.scan->status.ok() &&
         std::equal(old.begin(), old.end(), now.begin(), now.end(), same_process) &&
         std::equal(before.handles.begin(), before.handles.end(), after.handles.begin(),
                    after.handles.end(), same_handle);
}

class DrmProbe final : public Probe {
 public:
  explicit DrmProbe(const ProbeContext& context)
      : os_(context.os), scanner_(context.scanner), guard_(context.sleep_guard) {}

  Readings Read() override {
    found_ = FindDrmDevices(*os_);
    sight_ = Look();
    return Report();
  }

  bool PollUnchanged() override {
    if (!sight_.scan) return false;
    Sight next = Look();
    if (!GoesOn(sight_, next)) return false;
    sight_ = std::move(next);
    return polled_ = true;
  }

  std::optional<Readings> TakeCachedReadings() override {
    return polled_ ? std::optional(Report()) : std::nullopt;
  }

 private:
  Sight Look() {
    Sight sight{scanner_->Scan()};
    sight.handles = reader_.Read(*os_, *guard_, *sight.scan, found_.devices);
    return sight;
  }

  Readings Report() {
    polled_ = false;
    const auto& [scan, handles] = sight_;
    UpdateAccounts(found_.devices, handles);

    absl::Status status = found_.failure;
    if (status.ok() && accounts_.empty()) {
      status = absl::NotFoundError("no GPU or NPU in /sys/class/drm or /sys/class/accel");
    }
    Readings readings{
        .present = !accounts_.empty(),
        .failed = !accounts_.empty() && !scan->status.ok(),
        .sources = {Diagnose("devices", status,
                             {absl::StrCat(accounts_.size(), " found"),
                              "If there is one, see whether it has a driver: lspci -k"}),
                    DiagnoseScan(*scan)}};
    if (scan->container_names) readings.sources.push_back(*scan->container_names);
    if (scan->status.ok()) readings.processes_unreadable = scan->unreadable;

    std::map<std::string_view, std::vector<const Handle*>> by_device;
    for (const Handle& handle : handles) by_device[handle.bus_id].push_back(&handle);
    for (auto& [bus_id, account] : accounts_) account.Report(by_device[bus_id], *scan, readings);
    AddOwners(*scan, readings);
    return readings;
  }

  void UpdateAccounts(const std::vector<DrmDevice>& devices, const std::vector<Handle>& handles) {
    std::set<std::string_view> with_clients;
    for (const Handle& handle : handles) {
      if (handle.info) with_clients.insert(handle.bus_id);
    }
    for (const DrmDevice& device : devices) {
      const auto known = accounts_.find(device.bus_id);
      if (known != accounts_.end() && known->second.device() == device) continue;
      // Leaves out a display controller, such as a server's management chip.
      if (known != accounts_.end() || with_clients.contains(device.bus_id) ||
          !device.WorkNode().empty() || !FindDriver(device.driver).names.empty()) {
        accounts_.insert_or_assign(device.bus_id, DeviceClients(*os_, device));
      }
    }
    // One that has left sysfs is unplugged. One that was never there is known from its clients, and
    // outlasts them unless sysfs has its node or its driver: then it came of a garbled address.
    std::erase_if(accounts_, [&](const auto& entry) {
      const DrmDevice& known = entry.second.device();
      bool gone = !known.folder.empty();
      for (const DrmDevice& device : devices) {
        if (device.bus_id == known.bus_id) return false;
        gone = gone || device.driver == known.driver ||
               std::count(device.nodes.begin(), device.nodes.end(), known.nodes.at(0)) > 0;
      }
      return gone && !with_clients.contains(known.bus_id);
    });
    for (const Handle& handle : handles) {
      if (!handle.info || accounts_.contains(handle.bus_id)) continue;
      const DrmDevice device{
          .bus_id = handle.bus_id, .driver = handle.info->driver, .nodes = {handle.node}};
      accounts_.emplace(handle.bus_id, DeviceClients(*os_, device));
    }
  }

  // A process is reported until it exits, so that its move to the CPU shows.
  void AddOwners(const ScanResult& scan, Readings& readings) {
    std::set<std::string> keys = std::exchange(owners_, {});
    for (const ClientReading& client : readings.clients) keys.insert(client.owner);
    for (const FollowedProcess& process : scan.processes) {
      if (!keys.contains(process.owner.key)) continue;
      readings.owners.push_back(process.owner);
      owners_.insert(process.owner.key);
    }
  }

  std::shared_ptr<Os> os_;
  std::shared_ptr<ProcessScanner> scanner_;
  std::shared_ptr<SleepGuard> guard_;
  ClientReader reader_;
  DrmDevices found_;
  Sight sight_;
  bool polled_ = false;                            // The sight has not been reported.
  std::map<std::string, DeviceClients> accounts_;  // By bus id.
  std::set<std::string> owners_;
};

}  // namespace

ProbeSpec DrmProbeSpec() {
  return {.name = "drm",
          .families = {"gpu", "npu"},
          .device_nodes = {"/dev/dri/", "/dev/accel/"},
          .make = MakeOnLinux<DrmProbe>};
}

}  // namespace accelstat
