// Reads every device and process that reports through DRM's fdinfo, whatever the driver.
#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "platform/linux/drm/drivers.h"
#include "platform/probe.h"
#include "platform/probes/drm/client_reader.h"
#include "platform/probes/drm/device_clients.h"
#include "platform/probes/drm/open_counts.h"
#include "platform/process/holder_tracker.h"

namespace accelstat {
namespace {

// The result of one process scan, with the DRM files that the processes have open.
struct ClientScan {
  std::shared_ptr<const ScanResult> scan;
  std::vector<OpenFile> files;  // These point into `scan`.
};

bool IsSameClient(const OpenFile& a, const OpenFile& b) {
  return a.process->owner.pid == b.process->owner.pid && a.bus_id == b.bus_id && a.id == b.id &&
         a.failure.code() == b.failure.code();
}

bool OnlyCountsChanged(const ClientScan& before, const ClientScan& after) {
  const auto same_process = [](const FollowedProcess& a, const FollowedProcess& b) {
    return a.owner.key == b.owner.key && a.owner.labels == b.owner.labels && a.owner.cpu &&
           b.owner.cpu;
  };
  const auto same_file = [](const OpenFile& a, const OpenFile& b) {
    const auto engines = [](const OpenFile& file) {
      return file.info ? file.info->engines.size() : 0;
    };
    return IsSameClient(a, b) && a.sleep_count == b.sleep_count && a.power_state == b.power_state &&
           engines(a) == engines(b);
  };
  const std::vector<FollowedProcess>& old = before.scan->processes;
  const std::vector<FollowedProcess>& now = after.scan->processes;
  return before.scan->status.ok() == after.scan->status.ok() &&
         absl::c_equal(old, now, same_process) &&
         absl::c_equal(before.files, after.files, same_file);
}

class DrmProbe final : public Probe {
 public:
  explicit DrmProbe(ProbeContext context) : context_(std::move(context)) {}

  Readings Read() override {
    DrmDevices listing = context_.drm_devices->Get();
    if (listing.devices != listing_.devices) FindIgnored(listing.devices);
    listing_ = std::move(listing);
    open_counts_.Watch(DriversToWatch());
    latest_ = ScanClients();
    return BuildReadings();
  }

  bool PollUnchanged() override {
    if (!latest_.scan) return false;
    ClientScan next = ScanClients();
    if (!OnlyCountsChanged(latest_, next)) return false;
    latest_ = std::move(next);
    return polled_ = true;
  }

  std::optional<Readings> TakeCachedReadings() override {
    return polled_ ? std::optional(BuildReadings()) : std::nullopt;
  }

 private:
  // Returns nothing if sysfs may not list every device.
  std::optional<std::set<std::string>> DriversToWatch() const {
    if (!listing_.failure.ok()) return std::nullopt;
    if (listing_.devices.empty() && !context_.os->List("/sys/module").ok()) return std::nullopt;
    std::set<std::string> drivers;
    for (const DrmDevice& device : listing_.devices) {
      const bool runs_work = !device.WorkNode().empty() || devices_.contains(device.bus_id);
      if (runs_work && !ignored_.contains(device.bus_id)) drivers.insert(device.driver);
    }
    for (const auto& [bus_id, clients] : devices_) {
      if (clients.device().folder.empty()) return std::nullopt;
    }
    return drivers;
  }

  ClientScan ScanClients() {
    if (!open_counts_.MayHaveChanged(*context_.os)) {
      ClientScan known = ReadClients(context_.scanner->ScanKnownHolders());
      // A close cancels an open in the count, but shows in the closed client's fdinfo.
      if (absl::c_equal(latest_.files, known.files, IsSameClient)) return known;
    }
    return ReadClients(context_.scanner->Scan());
  }

  ClientScan ReadClients(std::shared_ptr<const ScanResult> scan) {
    ClientScan result{std::move(scan)};
    result.files = reader_.Read(*context_.os, context_.scanner->files(), *context_.sleep_guard,
                                *result.scan, listing_.devices);
    std::erase_if(result.files,
                  [&](const OpenFile& file) { return ignored_.contains(file.bus_id); });
    return result;
  }

  // Displays are no accelerators. The `other` probe lists the devices that report nothing here,
  // since it also knows their other nodes.
  void FindIgnored(const std::vector<DrmDevice>& devices) {
    ignored_.clear();
    reserved_names_.clear();
    const bool has_other = !context_.options.left_out.contains("other");
    for (const DrmDevice& device : devices) {
      if (device.WorkNode().empty()) continue;
      const bool for_other = has_other && ReportsNothingThroughDrm(device);
      if (!for_other && !IsOnlyADisplay(*context_.os, device)) continue;
      ignored_.insert(device.bus_id);
      devices_.erase(device.bus_id);
      // Release 0.1.0 called each of them a GPU, which is right only for NVIDIA's.
      if (device.driver == "nvidia") continue;
      reserved_names_.push_back(
          {.bus_id = device.bus_id + " (reserved)", .family = "gpu", .only_reserves_name = true});
    }
  }

  Readings BuildReadings() {
    polled_ = false;
    const auto& [scan, files] = latest_;
    UpdateDevices(listing_.devices, files);

    absl::Status status = listing_.failure;
    if (status.ok() && devices_.empty() && !ignored_.empty()) {
      status = absl::NotFoundError("no device in /sys/class/drm reports figures");
    } else if (status.ok() && devices_.empty()) {
      status = absl::NotFoundError("no GPU or NPU in /sys/class/drm or /sys/class/accel");
    }
    Readings readings{
        .present = !devices_.empty(),
        .failed = !devices_.empty() && !scan->status.ok(),
        .devices = reserved_names_,
        .sources = {Diagnose(std::string(kDevicesSource), status,
                             {absl::StrCat(devices_.size(), " found"),
                              "If the machine has one, check that a driver is bound: lspci -k"}),
                    DiagnoseScan(*scan)}};
    if (scan->container_names) readings.sources.push_back(*scan->container_names);
    if (std::optional<Source> hung = context_.scanner->files().Diagnosis()) {
      readings.sources.push_back(*std::move(hung));
    }
    if (scan->status.ok()) readings.processes_unreadable = scan->unreadable;

    std::map<std::string_view, std::vector<const OpenFile*>> by_device;
    for (const OpenFile& file : files) by_device[file.bus_id].push_back(&file);
    for (auto& [bus_id, clients] : devices_)
      clients.AddReadings(by_device[bus_id], *scan, readings);
    for (const ClientReading& client : readings.clients) holders_.Track(client.owner);
    holders_.AddOwners(*scan, readings);
    return readings;
  }

  void UpdateDevices(const std::vector<DrmDevice>& devices, const std::vector<OpenFile>& files) {
    std::set<std::string_view> with_clients;
    for (const OpenFile& file : files) {
      if (file.info) with_clients.insert(file.bus_id);
    }
    for (const DrmDevice& device : devices) {
      if (ignored_.contains(device.bus_id)) continue;
      const auto known = devices_.find(device.bus_id);
      if (known != devices_.end() && known->second.device() == device) continue;
      // This skips display-only devices, such as a server's management chip.
      if (known != devices_.end() || with_clients.contains(device.bus_id) ||
          !device.WorkNode().empty() || !FindDriver(device.driver).names.empty()) {
        devices_.insert_or_assign(device.bus_id, DeviceClients(*context_.os, device));
      }
    }
    // A device that has left sysfs was unplugged. A device known only from its clients outlasts
    // them, unless sysfs lists its node or its driver: in that case its address was garbled.
    std::erase_if(devices_, [&](const auto& entry) {
      const DrmDevice& known = entry.second.device();
      bool gone = !known.folder.empty();
      for (const DrmDevice& device : devices) {
        if (device.bus_id == known.bus_id) return false;
        gone = gone || device.driver == known.driver ||
               absl::c_linear_search(device.nodes, known.nodes.at(0));
      }
      return gone && !with_clients.contains(known.bus_id);
    });
    for (const OpenFile& file : files) {
      if (!file.info || devices_.contains(file.bus_id)) continue;
      const DrmDevice device{
          .bus_id = file.bus_id, .driver = file.info->driver, .nodes = {file.node}};
      devices_.emplace(file.bus_id, DeviceClients(*context_.os, device));
    }
  }

  const ProbeContext context_;
  OpenCounts open_counts_;
  ClientReader reader_;
  DrmDevices listing_;
  ClientScan latest_;
  bool polled_ = false;  // `latest_` is from a poll, and has not been returned yet.
  std::map<std::string, DeviceClients> devices_;  // By bus id.
  std::set<std::string> ignored_;
  std::vector<DeviceReading> reserved_names_;
  HolderTracker holders_;
};

}  // namespace

ProbeSpec DrmProbeSpec() {
  return {.name = "drm",
          .families = {"gpu", "npu"},
          .device_nodes = {"/dev/dri/", "/dev/accel/", "/dev/kfd"},
          .make = MakeOnLinux<DrmProbe>};
}

}  // namespace accelstat
