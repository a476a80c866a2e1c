#include "platform/probes/drm/client_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "platform/linux/drm/drivers.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

const DrmDevice* FindByNode(const std::vector<DrmDevice>& devices, const std::string& node) {
  for (const DrmDevice& device : devices) {
    if (std::count(device.nodes.begin(), device.nodes.end(), node) > 0) return &device;
  }
  return nullptr;
}

const DrmDevice* FindDevice(const std::vector<DrmDevice>& devices, const OpenFile& file) {
  if (file.bus_id.empty()) return FindByNode(devices, file.node);
  for (const DrmDevice& device : devices) {
    if (device.bus_id == file.bus_id) return &device;
  }
  return nullptr;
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

// An engine class never shrinks, so a lower capacity means that the read lost a line.
void KeepCapacities(const Fdinfo& before, Fdinfo& after) {
  for (FdinfoEngine& engine : after.engines) {
    for (const FdinfoEngine& earlier : before.engines) {
      if (earlier.name == engine.name)
        engine.capacity = std::max(engine.capacity, earlier.capacity);
    }
  }
}

bool HasWorked(const Fdinfo& before, const Fdinfo& after) {
  return !std::equal(before.engines.begin(), before.engines.end(), after.engines.begin(),
                     after.engines.end(), [](const FdinfoEngine& left, const FdinfoEngine& right) {
                       return left.busy_nanoseconds == right.busy_nanoseconds &&
                              left.busy_cycles == right.busy_cycles;
                     });
}

}  // namespace

void ClientReader::TakeFdinfo(const std::string& path, const ProcessFileReader::Result& read,
                              const std::vector<DrmDevice>& devices, SleepGuard& guard,
                              FileState& state) {
  OpenFile& file = state.file;
  const absl::StatusOr<std::string>& text = read.text;
  absl::StatusOr<Fdinfo> info = text.ok() ? ParseFdinfo(*text) : text.status();
  file.info.reset();
  file.failure = info.status();
  if (!info.ok()) {
    if (absl::IsNotFound(text.status())) {
      file.failure = absl::CancelledError("the descriptor was closed");
    } else if (text.ok() &&
               (state.last_info || text->empty() || !absl::IsNotFound(info.status()))) {
      file.failure = ParseError(path, info.status().message());
    }
    return;
  }
  if (info->damaged) file.failure = ParseError(path, "a value is garbled or truncated");

  const std::string bus_id = BusIdOf(*info, file.node, devices);
  const std::string id = info->client_id ? absl::StrCat(*info->client_id) : path;
  if (state.last_info && bus_id == file.bus_id && id == file.id) {
    KeepCapacities(*state.last_info, *info);
    if (HasWorked(*state.last_info, *info)) guard.RecordActivity(bus_id);
  } else if (state.last_info) {
    file.opened_after = file.time;  // The descriptor number was closed and reused.
  }
  file.bus_id = bus_id;
  file.id = id;
  file.time = read.time;
  file.sleep_count = guard.SleepCount(bus_id);
  file.info = state.last_info = *std::move(info);
}

std::vector<OpenFile> ClientReader::Read(Os& os, ProcessFileReader& reader, SleepGuard& guard,
                                         const ScanResult& scan,
                                         const std::vector<DrmDevice>& devices) {
  std::map<Key, FileState> earlier = std::exchange(states_, {});
  std::vector<std::pair<std::string, FileState*>> paths;
  for (const FollowedProcess& process : scan.processes) {
    for (const Descriptor& descriptor : process.descriptors) {
      if (!descriptor.node.starts_with("/dev/dri/") && !descriptor.node.starts_with("/dev/accel/"))
        continue;
      const Key key{process.owner.key, descriptor.number};
      const std::string path = absl::StrCat(process.folder, "/fdinfo/", descriptor.number);
      states_.insert(earlier.extract(key));
      FileState& state = states_[key];
      if (state.link_text != descriptor.node) {
        // Going by a container's name for the node could skip reads, or wake this GPU.
        const std::string link = absl::StrCat(process.folder, "/fd/", descriptor.number);
        state = {descriptor.node,
                 {.node = NodeInSysfs(os, link, descriptor.node),
                  .id = path,
                  .opened_after = descriptor.opened_after}};
        if (const DrmDevice* device = FindDevice(devices, state.file)) {
          guard.RecordActivity(device->bus_id);  // Opening the node woke the device.
        }
      }
      state.file.process = &process;
      paths.emplace_back(path, &state);
    }
  }

  for (const auto& [key, closed] : earlier) {
    guard.RecordActivity(closed.file.bus_id);  // Closing the node woke the device.
  }

  std::vector<ProcessFileReader::Request> requests;
  std::map<const DrmDevice*, PowerState> power_states;
  for (const auto& [path, state] : paths) {
    OpenFile& file = state->file;
    // Without fdinfo keys, only the node identifies the device, and nodes can be renumbered.
    if (!state->last_info) file.bus_id.clear();
    const DrmDevice* const device = FindDevice(devices, file);
    if (device != nullptr) file.bus_id = device->bus_id;
    file.power_state = PowerState::kAwake;
    if (device != nullptr && FindDriver(device->driver).fdinfo_wakes) {
      if (!power_states.contains(device))
        power_states[device] = guard.CheckBeforeRead(*device, "drm");
      file.power_state = power_states[device];
    }
    if (file.power_state != PowerState::kSuspended) {
      file.unread = file.power_state == PowerState::kIdle;
    }
    if (file.power_state != PowerState::kAwake) continue;
    requests.push_back({path, file.process->owner.pid, file.process->owner.labels.process});
  }

  const std::vector<ProcessFileReader::Result> results = reader.ReadAll(requests);
  auto result = results.begin();
  std::vector<OpenFile> files;
  files.reserve(paths.size());
  for (const auto& [path, state] : paths) {
    const OpenFile& file = state->file;
    if (file.power_state == PowerState::kAwake) TakeFdinfo(path, *result++, devices, guard, *state);
    if (!absl::IsCancelled(file.failure)) files.push_back(file);
  }
  return files;
}

}  // namespace accelstat
