// Lists the accelerators that no other probe reads, with their holders and without figures, so that
// work on them is not taken for work on the CPU.
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/probe.h"
#include "platform/probes/other/discovery.h"
#include "platform/probes/other/node_locator.h"
#include "platform/probes/registry.h"
#include "platform/process/holder_tracker.h"

namespace accelstat {
namespace other {
namespace {

// A search also follows when DRM's devices change, or when a process opens an unknown device.
constexpr absl::Duration kSearchPeriod = absl::Minutes(5);
constexpr absl::Duration kSearchPeriodWithDevices = absl::Seconds(30);

// Adds the kinds that are known only by their nodes: DRM's, and those of probes that are left out.
std::vector<Kind> AllKinds(const ProbeOptions& options) {
  std::vector<Kind> kinds = KnownKinds();
  for (const auto& [family, nodes] :
       {std::pair("gpu", "/dev/dri/renderD[0-9]*"), {"npu", "/dev/accel/accel[0-9]*"}}) {
    kinds.push_back({.family = family,
                     .nodes = {nodes},
                     .node_per_device = true,
                     .cause = "a process holds this node, but sysfs does not list its device",
                     .cure = "Mount /sys, or run accelstat on the host."});
  }
  for (const ProbeSpec& spec : ProbeSpecs()) {
    // The nodes of these two probes are among the kinds already, and without their control nodes.
    const bool known = spec.name == "drm" || spec.name == "nvidia";
    if (known || !options.left_out.contains(spec.name)) continue;
    for (const std::string& prefix : spec.device_nodes) {
      kinds.push_back({.family = spec.families.at(0),
                       .nodes = {prefix + "*"},
                       .node_per_device = true,
                       .cause = "--probes leaves out the " + spec.name + " probe",
                       .cure = "Add " + spec.name + " to --probes."});
    }
  }
  return kinds;
}

// A node that a process holds, and the path of a descriptor of it.
struct Hold {
  const FollowedProcess* process;
  std::string node;
  std::string link;
};

class OtherProbe final : public Probe {
 public:
  explicit OtherProbe(ProbeContext context) : context_(std::move(context)) {}

  Readings Read() override {
    const std::shared_ptr<const ScanResult> scan =
        devices_.empty() ? context_.scanner->ScanKnownHolders() : context_.scanner->Scan();
    const DrmDevices drm = context_.drm_devices->Get();
    if (drm.devices != drm_ || os_.Now() >= next_search_) {
      drm_ = drm.devices;
      for (const DrmDevice& device : drm_) {
        drm_nodes_.insert(device.nodes.begin(), device.nodes.end());
      }
      Search();
    }
    const std::vector<Hold> holds = ListHolds(*scan);
    if (NoteNewNodes(holds, drm.failure.ok())) Search();

    Readings out{.present = !devices_.empty(), .can_wait = devices_.empty()};
    for (const auto& [bus_id, device] : devices_) {
      DeviceReading& reading = out.devices.emplace_back(device.reading);
      reading.accounting.users_hidden = reading.accounting.users_hidden || !scan->status.ok();
      reading.clients_incomplete = scan->unreadable > 0 || !scan->why_hidden.ok();
      out.sources.push_back({"figures", SourceState::kAbsent, device.cause, device.cure, bus_id});
    }
    if (out.present) {
      out.sources.push_back(DiagnoseScan(*scan));
      if (scan->status.ok()) out.processes_unreadable = scan->unreadable;
    }
    std::set<std::pair<const FollowedProcess*, const Accelerator*>> added;
    for (const Hold& hold : holds) {
      for (const Accelerator* device : DevicesBehind(hold)) {
        if (!added.emplace(hold.process, device).second) continue;
        holders_.AddClient(*hold.process, device->reading.bus_id, os_.Now(), out);
      }
    }
    holders_.AddOwners(*scan, out);
    return out;
  }

 private:
  static bool IsDrmNode(std::string_view node) {
    return node.starts_with("/dev/dri/") || node.starts_with("/dev/accel/");
  }

  std::vector<Hold> ListHolds(const ScanResult& scan) {
    std::vector<Hold> holds;
    for (const FollowedProcess& process : scan.processes) {
      std::set<std::string_view> seen;
      for (const Descriptor& descriptor : process.descriptors) {
        const std::string& node = descriptor.node;
        if (devices_.empty() && HasNode(drm_, node)) continue;  // The usual case costs no read.
        if (node.ends_with(" (deleted)") || !seen.insert(node).second) continue;
        Hold& hold = holds.emplace_back(
            Hold{&process, node, absl::StrCat(process.folder, "/fd/", descriptor.number)});
        if (IsDrmNode(node)) hold.node = NodeInSysfs(os_, hold.link, node);
      }
    }
    return holds;
  }

  // Without sysfs, the drm probe still finds a device whose driver describes it in fdinfo.
  bool DrmProbeMisses(const Hold& hold) {
    if (drm_left_out_) return true;
    const std::string path = absl::StrCat(hold.process->folder, "/fdinfo/", BaseName(hold.link));
    const OwnerReading& owner = hold.process->owner;
    const std::string text =
        OrEmpty(context_.scanner->files().Read({path, owner.pid, owner.labels.process}));
    return absl::StrContains(text, "mnt_id:") && !absl::StrContains(text, "drm-");
  }

  // Returns true if a process has opened a node that may lead to a device that is not listed yet.
  bool NoteNewNodes(const std::vector<Hold>& holds, bool drm_complete) {
    const std::set<std::string> before = std::exchange(held_, {});
    bool any = false;
    for (const Hold& hold : holds) {
      const std::string& node = hold.node;
      if (IsDrmNode(node) && (!drm_complete || drm_nodes_.contains(node))) continue;
      if (!held_.insert(node).second || before.contains(node)) continue;
      const Kind* const kind = KindOfNode(kinds_, node);
      if (kind == nullptr) {
        any = any || node.starts_with(kUsbNodes) || node.starts_with(kVfioNodes);
      } else if (DevicesBehind(hold).empty() && (!IsDrmNode(node) || DrmProbeMisses(hold))) {
        any = true;
        unexplained_.insert(node);
      }
    }
    return any;
  }

  void Search() {
    devices_ = discovery_.Find(context_.pci_devices->Get(), drm_, unexplained_);
    // A device that is known only by its node outlasts its holders, so that its series are steady.
    std::erase_if(unexplained_, [&](const std::string& node) {
      return absl::c_none_of(devices_, [&](const auto& entry) {
        return entry.second.from_node && entry.second.nodes.contains(node);
      });
    });
    locator_.Forget();
    next_search_ = os_.Now() + (devices_.empty() ? kSearchPeriod : kSearchPeriodWithDevices);
  }

  std::vector<const Accelerator*> DevicesBehind(const Hold& hold) {
    std::vector<const Accelerator*> devices;
    for (const auto& [bus_id, device] : devices_) {
      if (device.nodes.contains(hold.node)) devices.push_back(&device);
    }
    const Kind* const kind = devices.empty() ? KindOfNode(kinds_, hold.node) : nullptr;
    if (kind == nullptr) return devices;
    devices = Candidates(devices_, *kind);
    std::erase_if(devices, [&](const Accelerator* device) {
      return kind->node_per_device && device->from_node && device->kind == kind;
    });
    return locator_.Narrow(std::move(devices), *kind, hold.link, hold.node);
  }

  const ProbeContext context_;
  Os& os_ = *context_.os;
  const bool drm_left_out_ = context_.options.left_out.contains("drm");
  const std::vector<Kind> kinds_ = AllKinds(context_.options);
  Discovery discovery_{os_, kinds_, drm_left_out_};
  NodeLocator locator_{os_};
  HolderTracker holders_;

  std::vector<DrmDevice> drm_;
  // All that sysfs has ever listed. A process may still hold the node of an unplugged device.
  std::set<std::string> drm_nodes_;
  Accelerators devices_;
  Instant next_search_;
  std::set<std::string> held_;         // The nodes that were held at the previous read.
  std::set<std::string> unexplained_;  // Held nodes that led to no device in sysfs.
};

std::vector<std::string> NodePrefixes() {
  std::set<std::string> prefixes = {kUsbNodes, kVfioNodes};
  for (const Kind& kind : KnownKinds()) {
    for (const std::string& glob : kind.nodes) {
      prefixes.insert(glob.substr(0, glob.find_first_of("[*")));
    }
  }
  // Each descriptor is compared with each prefix, so leave out those that a shorter one covers.
  std::vector<std::string> shortest;
  for (const std::string& prefix : prefixes) {
    if (shortest.empty() || !prefix.starts_with(shortest.back())) shortest.push_back(prefix);
  }
  return shortest;
}

}  // namespace
}  // namespace other

ProbeSpec OtherProbeSpec() {
  return {.name = "other",
          .families = {"gpu", "npu"},
          .device_nodes = other::NodePrefixes(),
          .redaction = {.rewrite = other::RedactNvidiaInformation},
          .make = MakeOnLinux<other::OtherProbe>};
}

}  // namespace accelstat
