#include "platform/probes/drm/client_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "platform/linux/drm/drivers.h"
#include "platform/os/files.h"
#include "platform/probes/drm/client_reading.h"

namespace accelstat {
namespace {

const DrmDevice* FindByNode(const std::vector<DrmDevice>& devices, const std::string& node) {
  for (const DrmDevice& device : devices) {
    if (std::count(device.nodes.begin(), device.nodes.end(), node) > 0) return &device;
  }
  return nullptr;
}

const DrmDevice* FindDevice(const std::vector<DrmDevice>& devices, const Handle& handle) {
  if (handle.bus_id.empty()) return FindByNode(devices, handle.node);
  for (const DrmDevice& device : devices) {
    if (device.bus_id == handle.bus_id) return &device;
  }
  return nullptr;
}

// A container may know a node by another's name, and only a read would tell: that must neither be
// held back for the other's sleep nor wake this one.
std::string TrueNode(Os& os, const FollowedProcess& process, const Descriptor& descriptor) {
  const absl::StatusOr<std::string> number =
      os.DeviceNumber(absl::StrCat(process.folder, "/fd/", descriptor.number));
  const absl::StatusOr<std::string> folder =
      number.ok() ? os.ReadLink("/sys/dev/char/" + *number) : number;
  if (!folder.ok()) return descriptor.node;
  return absl::StrCat(descriptor.node.substr(0, descriptor.node.rfind('/') + 1), BaseName(*folder));
}

std::string BusIdOf(const Fdinfo& info, const std::string& node,
                    const std::vector<DrmDevice>& devices) {
  if (!info.pci_address.empty()) return info.pci_address;
  if (const DrmDevice* device = FindByNode(devices, node)) return device->bus_id;
  for (const DrmDevice& device : devices) {
    if (device.driver == info.driver) return device.bus_id;
  }
  return info.driver;
}

// A class does not shrink, so a lower capacity is that of a read that lost a line.
void KeepCapacities(const Fdinfo& before, Fdinfo& after) {
  for (FdinfoEngine& engine : after.engines) {
    for (const FdinfoEngine& earlier : before.engines) {
      if (earlier.name == engine.name)
        engine.capacity = std::max(engine.capacity, earlier.capacity);
    }
  }
}

}  // namespace

void ClientReader::ReadOne(Os& os, const std::string& path, const std::vector<DrmDevice>& devices,
                           SleepGuard& guard, Memo& memo) {
  Handle& handle = memo.handle;
  const absl::StatusOr<std::string> text = ReadFile(os, path);
  const Instant now = os.Now();
  absl::StatusOr<Fdinfo> info = text.ok() ? ParseFdinfo(*text) : text.status();
  handle.info.reset();
  handle.failure = info.status();
  if (!info.ok()) {
    if (absl::IsNotFound(text.status())) {
      handle.failure = absl::CancelledError("it was closed");
    } else if (text.ok() && (memo.last_info || text->empty() || !absl::IsNotFound(info.status()))) {
      handle.failure = ParseError(path, info.status().message());
    }
    return;
  }
  if (info->damaged) handle.failure = ParseError(path, "a value is garbled or cut short");

  const std::string bus_id = BusIdOf(*info, handle.node, devices);
  const std::string id = info->client_id ? absl::StrCat(*info->client_id) : path;
  if (memo.last_info && bus_id == handle.bus_id && id == handle.id) {
    KeepCapacities(*memo.last_info, *info);
    if (HasWorked(*memo.last_info, *info)) guard.NoteWork(bus_id);
  } else if (memo.last_info) {
    handle.opened_after = handle.time;  // The number was closed, and used again.
  }
  handle.bus_id = bus_id;
  handle.id = id;
  handle.time = now;
  handle.sleep_count = guard.SleepCount(bus_id);
  handle.info = memo.last_info = *std::move(info);
}

std::vector<Handle> ClientReader::Read(Os& os, SleepGuard& guard, const ScanResult& scan,
                                       const std::vector<DrmDevice>& devices) {
  std::map<Key, Memo> earlier = std::exchange(memos_, {});
  std::vector<std::pair<std::string, Memo*>> paths;
  for (const FollowedProcess& process : scan.processes) {
    for (const Descriptor& descriptor : process.descriptors) {
      if (!descriptor.node.starts_with("/dev/dri/") && !descriptor.node.starts_with("/dev/accel/"))
        continue;
      const Key key{process.owner.key, descriptor.number};
      const std::string path = absl::StrCat(process.folder, "/fdinfo/", descriptor.number);
      memos_.insert(earlier.extract(key));
      Memo& memo = memos_[key];
      if (memo.link_text != descriptor.node) {
        memo = {descriptor.node,
                {.node = TrueNode(os, process, descriptor),
                 .id = path,
                 .opened_after = descriptor.opened_after}};
        if (const DrmDevice* device = FindDevice(devices, memo.handle)) {
          guard.NoteWork(device->bus_id);  // Opening it has woken it.
        }
      }
      memo.handle.process = &process;
      paths.emplace_back(path, &memo);
    }
  }

  std::vector<Handle> handles;
  handles.reserve(paths.size());
  std::map<const DrmDevice*, Wakefulness> verdicts;
  for (const auto& [path, memo] : paths) {
    Handle& handle = memo->handle;
    // Without figures it is known only by its node, which may come to be another device's.
    if (!memo->last_info) handle.bus_id.clear();
    const DrmDevice* const device = FindDevice(devices, handle);
    if (device != nullptr) handle.bus_id = device->bus_id;
    handle.wakefulness = Wakefulness::kAwake;
    if (device != nullptr && FindDriver(device->driver).fdinfo_wakes) {
      if (!verdicts.contains(device)) verdicts[device] = guard.Ask(*device, "drm");
      handle.wakefulness = verdicts[device];
    }
    if (handle.wakefulness == Wakefulness::kAwake) ReadOne(os, path, devices, guard, *memo);
    if (!absl::IsCancelled(handle.failure)) handles.push_back(handle);
  }
  return handles;
}

}  // namespace accelstat
