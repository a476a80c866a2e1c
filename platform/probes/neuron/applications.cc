#include "platform/probes/neuron/applications.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"
#include "platform/probes/neuron/application_clients.h"
#include "util/parse.h"

namespace accelstat::neuron {
namespace {

// Unless the user sets a tag, the tag is the application's pid in its own container.
bool IsUsersTag(const Application& app) {
  return app.tag != app.address && app.tag.find_first_not_of("0123456789") != std::string::npos;
}

std::optional<uint8_t> DeviceNumberOf(const Descriptor& descriptor) {
  return ParseInteger<uint8_t>(absl::StripPrefix(descriptor.node, "/dev/neuron"));
}

// A write-only descriptor is a control channel for the whole node, and attaches its process to no
// device: see IS_NEURON_DEVICE_FREE_ACCESS in the driver's neuron_cdev.c.
bool Attaches(Os& os, ProcessFileReader& files, const FollowedProcess& process,
              const Descriptor& descriptor) {
  constexpr uint64_t kWriteOnly = 1;  // Linux's O_WRONLY.
  const std::string fdinfo =
      OrEmpty(files.Read({absl::StrCat(process.folder, "/fdinfo/", descriptor.number),
                          process.owner.pid, process.owner.labels.process}));
  const std::optional<uint64_t> flags =
      ParseInteger(FindValue(fdinfo, "flags", ':').value_or(""), 8);
  // The process may have exited since the scan.
  return flags ? (*flags & kWriteOnly) == 0 : IsStillOpen(os, process.folder, descriptor);
}

// The monitor gives the host's pids, which mean nothing in a container. The default tag is the pid
// within the application's container, but other containers can have the same tag.
bool IsProcessOf(const Application& app, const FollowedProcess& process, const MonitorLine& line,
                 bool container_pids) {
  if (!container_pids) return process.owner.pid == app.pid;
  const auto has_tag = [&](const Application& other) { return other.tag == app.tag; };
  return ParseInteger<int>(app.tag) == process.owner.pid &&
         absl::c_any_of(process.descriptors, DeviceNumberOf) &&
         absl::c_count_if(line.applications, has_tag) == 1;
}

std::string DaemonName(const Application& app, const std::vector<std::string>& daemons) {
  if (!app.address.empty() || !app.index) return app.address;
  return *app.index < std::ssize(daemons) ? daemons[*app.index]
                                          : absl::StrCat("neuron-rtd ", *app.index);
}

// Finds the pod of a process that /proc does not show. The kubelet gives each core to one pod.
void FillPodFromMonitor(const ApplicationTotals& app, const MonitorLine& line,
                        const std::set<int>& devices, ProcessLabels& labels) {
  std::set<int> cores;
  for (const auto& [core, sum] : app.busy_seconds) cores.insert(core);
  if (cores.empty() && app.latest != nullptr && app.latest->memory) {
    // A neighbouring core can hold a little of the memory, so only the fullest core counts.
    std::pair<double, int> fullest;
    for (const auto& [core, categories] : app.latest->memory->core_categories) {
      double bytes = 0;
      for (const auto& [category, more] : categories) bytes += more;
      fullest = std::max(fullest, {bytes, core});
    }
    if (fullest.first > 0) cores.insert(fullest.second);
  }
  for (const int core : cores) {
    if (line.pods_by_core.contains(core)) FillPod(line.pods_by_core.at(core), labels);
  }
  for (const int device : devices) {
    if (line.pods_by_device.contains(device)) FillPod(line.pods_by_device.at(device), labels);
  }
}

}  // namespace

void Applications::Identify(const ApplicationTotals& app, const MonitorView& view,
                            const ScanResult& scan, State& state) {
  const Application& identity = app.identity;
  const auto process = absl::c_find_if(scan.processes, [&](const FollowedProcess& other) {
    // The pid of an application that has exited may have been reused.
    return app.latest != nullptr
               ? IsProcessOf(identity, other, *view.totals.line, scan.container_pids)
               : other.owner.key == state.owner.key;
  });
  if (process != scan.processes.end()) {
    state.in_proc = true;
    state.owner = process->owner;
  } else if (state.in_proc) {
    state.owner.cpu.reset();
    state.owner.resident_bytes.reset();
    state.owner.exited = app.latest == nullptr;
  } else {
    state.owner = {.key = absl::StrCat("neuron application ", app.serial),
                   .exited = app.latest == nullptr};
    if (identity.pid > 0) state.owner.pid = identity.pid;
  }
  OwnerReading& owner = state.owner;
  const std::string daemon = DaemonName(identity, view.daemons);
  if (!daemon.empty()) owner.labels.process = daemon;
  owner.service = !daemon.empty();  // A daemon runs the models of its clients.
  if (IsUsersTag(identity)) owner.labels.tag = identity.tag;
  owner.application = identity.tag.empty() ? daemon : identity.tag;
  owner.cpu_share.reset();
  if (app.latest != nullptr && app.latest->cpu && view.totals.has_rates) {
    const NumberMap& percent = app.latest->cpu->percent;
    owner.cpu_share = {percent.at("user") / 100, percent.at("system") / 100};
  }
}

std::set<int> Applications::AddReadings(Os& os, const MonitorView& view, const Topology& topology,
                                        const ScanResult& scan, int cpus, Instant now,
                                        Readings& out) {
  std::vector<const ApplicationTotals*> apps;
  for (const auto& [key, app] : view.totals.applications) apps.push_back(&app);
  // If two applications have the same owner, the first one's labels are used.
  absl::c_stable_partition(apps, [](const auto* app) { return app->latest != nullptr; });

  std::map<int, State> earlier = std::exchange(states_, {});
  std::set<std::string> labelled;
  bool any_unidentified = false;
  for (const ApplicationTotals* app : apps) {
    State& state = states_[app->serial] = std::move(earlier[app->serial]);
    Identify(*app, view, scan, state);
    OwnerReading& owner = state.owner;
    for (ClientReading& client : BuildClients(*app, topology, now, state.devices)) {
      client.id = absl::StrCat("application ", app->serial);
      client.owner = owner.key;
      client.time = now;
      if (!view.totals.has_rates) client.latencies.clear();
      out.clients.push_back(std::move(client));
    }
    // The monitor's list of pods lags, so a newer pod replaces an older one.
    ProcessLabels pod;
    if (app->latest != nullptr) FillPodFromMonitor(*app, *view.totals.line, state.devices, pod);
    if (!pod.pod.empty()) state.pod_from_monitor = std::move(pod);
    FillPod(state.pod_from_monitor, owner.labels);
    if (!state.in_proc && cpus > 0 && !app->machine_seconds.empty()) {
      owner.cpu = {ToCount(app->machine_seconds.at("user"), now, cpus),
                   ToCount(app->machine_seconds.at("system"), now, cpus)};
    }
    if (state.in_proc && labelled.insert(owner.key).second) holders_.TrackWithLabels(owner);
    out.owners.push_back(owner);
    any_unidentified = any_unidentified || (app->latest != nullptr && !state.in_proc);
  }
  // In a container, an application that was not identified may be any process that holds a device.
  std::set<int> unmatched;
  for (const FollowedProcess& process : scan.processes) {
    if (scan.container_pids && any_unidentified && !labelled.contains(process.owner.key) &&
        process.owner.labels.process != "neuron-monitor") {
      unmatched.merge(AddHolder(os, process, out));
    }
  }
  // The assembler uses the first reading of each owner, so repeating a current one does no harm.
  holders_.AddOwners(scan, out);
  return unmatched;
}

std::set<int> Applications::AddHolder(Os& os, const FollowedProcess& process, Readings& out) {
  std::set<int> devices;
  for (const Descriptor& descriptor : process.descriptors) {
    const std::optional<uint8_t> number = DeviceNumberOf(descriptor);
    if (!number || devices.contains(*number) || !Attaches(os, *files_, process, descriptor))
      continue;
    devices.insert(*number);
    holders_.AddClient(process, DeviceKey(*number), os.Now(), out);
  }
  return devices;
}

void Applications::AddHolders(Os& os, const ScanResult& scan, Readings& out) {
  for (const FollowedProcess& process : scan.processes) AddHolder(os, process, out);
  holders_.AddOwners(scan, out);
}

}  // namespace accelstat::neuron
