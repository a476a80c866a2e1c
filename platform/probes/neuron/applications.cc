#include "platform/probes/neuron/applications.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "platform/os/files.h"
#include "platform/probes/neuron/application_clients.h"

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

void FillPod(const ProcessLabels& from, ProcessLabels& labels) {
  if (!labels.pod.empty()) return;
  labels.kubernetes_namespace = from.kubernetes_namespace;
  labels.pod = from.pod;
  if (!from.container.empty()) labels.container = from.container;
}

// For a process that /proc cannot place. The kubelet gives each core or device to one pod.
void FillPodFromMonitor(const ApplicationTotals& app, const MonitorLine& line,
                        const std::set<int>& devices, ProcessLabels& labels) {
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
    if (line.pods_by_core.contains(core)) FillPod(line.pods_by_core.at(core), labels);
  }
  for (const int device : devices) {
    if (line.pods_by_device.contains(device)) FillPod(line.pods_by_device.at(device), labels);
  }
}

}  // namespace

void Applications::Identify(const ApplicationTotals& app, const MonitorView& view,
                            const ScanResult& scan, Memo& memo) {
  const Application& identity = app.identity;
  const auto process =
      std::find_if(scan.processes.begin(), scan.processes.end(), [&](const FollowedProcess& other) {
        // The pid of one that has left may be another's by now.
        return app.latest != nullptr ? !scan.container_pids && other.owner.pid == identity.pid
                                     : other.owner.key == memo.owner.key;
      });
  if (process != scan.processes.end()) {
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
  if (!daemon.empty()) owner.labels.process = daemon;
  if (IsUsersTag(identity)) owner.labels.tag = identity.tag;
  owner.application = identity.tag.empty() ? daemon : identity.tag;
  owner.cpu_share.reset();
  if (app.latest != nullptr && app.latest->cpu && view.totals.has_rates) {
    const Figures& percent = app.latest->cpu->percent;
    owner.cpu_share = {percent.at("user") / 100, percent.at("system") / 100};
  }
}

void Applications::Report(const MonitorView& view, const Topology& topology, const ScanResult& scan,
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
    Identify(*app, view, scan, memo);
    OwnerReading& owner = memo.owner;
    for (ClientReading& client : ClientsOf(*app, topology, now, memo.devices)) {
      client.id = absl::StrCat("application ", app->serial);
      client.owner = owner.key;
      client.time = now;
      if (!view.totals.has_rates) client.latencies.clear();
      out.clients.push_back(std::move(client));
    }
    // The monitor's list of pods lags, so a newer answer replaces an older one.
    ProcessLabels pod;
    if (app->latest != nullptr) FillPodFromMonitor(*app, *view.totals.line, memo.devices, pod);
    if (!pod.pod.empty()) memo.monitors_pod = std::move(pod);
    FillPod(memo.monitors_pod, owner.labels);
    if (!memo.in_proc && cpus > 0 && !app->machine_seconds.empty()) {
      owner.cpu = {ToCount(app->machine_seconds.at("user"), now, cpus),
                   ToCount(app->machine_seconds.at("system"), now, cpus)};
    }
    if (memo.in_proc && named.insert(owner.key).second) followed_[owner.key] = owner.labels;
    out.owners.push_back(owner);
  }
  ReportFormer(scan, out);
}

void Applications::ReportHolders(const ScanResult& scan, Instant now, Readings& out) {
  for (const FollowedProcess& process : scan.processes) {
    for (const Descriptor& descriptor : process.descriptors) {
      const std::optional<uint8_t> number =
          ParseInteger<uint8_t>(absl::StripPrefix(descriptor.node, "/dev/neuron"));
      if (!number) continue;
      out.clients.push_back({DeviceKey(*number), process.owner.key, process.owner.key, now});
      followed_.try_emplace(process.owner.key);
    }
  }
  ReportFormer(scan, out);
}

// The assembler takes the first reading of an owner, so those that are current can come again here.
void Applications::ReportFormer(const ScanResult& scan, Readings& out) {
  std::map<std::string, ProcessLabels> earlier = std::exchange(followed_, {});
  for (const FollowedProcess& process : scan.processes) {
    const auto known = earlier.find(process.owner.key);
    if (known == earlier.end()) continue;
    ProcessLabels& labels = out.owners.emplace_back(process.owner).labels;
    labels.tag = known->second.tag;
    FillPod(known->second, labels);
    followed_.insert(earlier.extract(known));
  }
}

}  // namespace accelstat::neuron
