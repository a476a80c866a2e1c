#include "platform/neuron/applications.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/neuron/application_clients.h"
#include "platform/os/files.h"

namespace accelstat::neuron {
namespace {

// Unless the user sets one, the tag is the pid that the application has in its own container.
bool IsUsersTag(const Application& app) {
  return app.tag != app.address && app.tag.find_first_not_of("0123456789") != std::string::npos;
}

std::string DaemonName(const Application& app, const std::vector<std::string>& daemons) {
  if (!app.address.empty() || !app.index) return app.address;
  return *app.index < std::ssize(daemons) ? daemons[*app.index]
                                          : absl::StrCat("neuron-rtd ", *app.index);
}

void FillPod(const Who& from, Who& who) {
  if (!who.pod.empty()) return;
  who.kubernetes_namespace = from.kubernetes_namespace;
  who.pod = from.pod;
  if (!from.container.empty()) who.container = from.container;
}

// For a process that /proc cannot place. The kubelet gives each core or device to one pod.
void FillPodFromMonitor(const ApplicationTotals& app, const MonitorLine& line,
                        const std::set<int>& devices, Who& who) {
  std::set<int> cores;
  for (const auto& [core, sum] : app.busy_seconds) cores.insert(core);
  if (cores.empty() && app.latest != nullptr && app.latest->memory) {
    // A neighbour's core can hold a little of its memory, so only the fullest counts.
    std::pair<double, int> fullest;
    for (const auto& [core, categories] : app.latest->memory->core_categories) {
      double bytes = 0;
      for (const auto& [category, more] : categories) bytes += more;
      fullest = std::max(fullest, {bytes, core});
    }
    if (fullest.first > 0) cores.insert(fullest.second);
  }
  for (const int core : cores) {
    if (line.pods_by_core.contains(core)) FillPod(line.pods_by_core.at(core), who);
  }
  for (const int device : devices) {
    if (line.pods_by_device.contains(device)) FillPod(line.pods_by_device.at(device), who);
  }
}

}  // namespace

void Applications::Identify(const ApplicationTotals& app, const MonitorView& view,
                            const WalkResult& walk, Memo& memo) {
  const Application& identity = app.identity;
  const auto process =
      std::find_if(walk.processes.begin(), walk.processes.end(), [&](const FollowedProcess& other) {
        // The pid of one that has left may be another's by now.
        return app.latest != nullptr ? !walk.container_pids && other.owner.pid == identity.pid
                                     : other.owner.key == memo.owner.key;
      });
  if (process != walk.processes.end()) {
    memo.in_proc = true;
    memo.owner = process->owner;
  } else if (memo.in_proc) {
    memo.owner.cpu.reset();
    memo.owner.resident_bytes.reset();
    memo.owner.exited = app.latest == nullptr;
  } else {
    memo.owner = {.key = absl::StrCat("neuron application ", app.serial),
                  .exited = app.latest == nullptr};
    if (identity.pid > 0) memo.owner.pid = identity.pid;
  }
  OwnerReading& owner = memo.owner;
  const std::string daemon = DaemonName(identity, view.daemons);
  if (!daemon.empty()) owner.who.process = daemon;
  if (IsUsersTag(identity)) owner.who.tag = identity.tag;
  owner.application = identity.tag.empty() ? daemon : identity.tag;
  owner.cpu_share.reset();
  if (app.latest != nullptr && app.latest->cpu && view.totals.has_rates) {
    const Figures& percent = app.latest->cpu->percent;
    owner.cpu_share = {percent.at("user") / 100, percent.at("system") / 100};
  }
}

void Applications::Report(const MonitorView& view, const Topology& topology, const WalkResult& walk,
                          int cpus, Instant now, Readings& out) {
  std::vector<const ApplicationTotals*> apps;
  for (const auto& [key, app] : view.totals.applications) apps.push_back(&app);
  // Of two with one owner, the first names it.
  std::stable_partition(apps.begin(), apps.end(),
                        [](const auto* app) { return app->latest != nullptr; });

  std::map<int, Memo> earlier = std::exchange(memos_, {});
  std::set<std::string> named;
  for (const ApplicationTotals* app : apps) {
    Memo& memo = memos_[app->serial] = std::move(earlier[app->serial]);
    Identify(*app, view, walk, memo);
    OwnerReading& owner = memo.owner;
    for (ClientReading& client : ClientsOf(*app, topology, now, memo.devices)) {
      client.id = absl::StrCat("application ", app->serial);
      client.owner = owner.key;
      client.time = now;
      if (!view.totals.has_rates) client.latencies.clear();
      out.clients.push_back(std::move(client));
    }
    // The monitor's list of pods lags, so a newer answer replaces an older one.
    Who pod;
    if (app->latest != nullptr) FillPodFromMonitor(*app, *view.totals.line, memo.devices, pod);
    if (!pod.pod.empty()) memo.monitors_pod = std::move(pod);
    FillPod(memo.monitors_pod, owner.who);
    if (!memo.in_proc && cpus > 0 && !app->machine_seconds.empty()) {
      owner.cpu = {ToCount(app->machine_seconds.at("user"), now, cpus),
                   ToCount(app->machine_seconds.at("system"), now, cpus)};
    }
    if (memo.in_proc && named.insert(owner.key).second) followed_[owner.key] = owner.who;
    out.owners.push_back(owner);
  }
  ReportFormer(walk, out);
}

void Applications::ReportHolders(const WalkResult& walk, Instant now, Readings& out) {
  for (const FollowedProcess& process : walk.processes) {
    for (const Descriptor& descriptor : process.descriptors) {
      const std::optional<uint8_t> number =
          ParseInteger<uint8_t>(absl::StripPrefix(descriptor.node, "/dev/neuron"));
      if (!number) continue;
      out.clients.push_back({DeviceKey(*number), process.owner.key, process.owner.key, now});
      followed_.try_emplace(process.owner.key);
    }
  }
  ReportFormer(walk, out);
}

// The assembler takes the first reading of an owner, so those that are current can come again here.
void Applications::ReportFormer(const WalkResult& walk, Readings& out) {
  std::map<std::string, Who> earlier = std::exchange(followed_, {});
  for (const FollowedProcess& process : walk.processes) {
    const auto labels = earlier.find(process.owner.key);
    if (labels == earlier.end()) continue;
    Who& who = out.owners.emplace_back(process.owner).who;
    who.tag = labels->second.tag;
    FillPod(labels->second, who);
    followed_.insert(earlier.extract(labels));
  }
}

}  // namespace accelstat::neuron
