#include "platform/probes/apple/gpu.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "platform/probes/apple/macos/queries.h"
#include "platform/probes/apple/system.h"

namespace accelstat::apple {
namespace {

constexpr char kGpuClass[] = "AGXAccelerator";

// The clients' time and the awake time are not read at one instant, so a little time that exceeds
// the awake time is kept for the next sample.
constexpr absl::Duration kMaxBacklog = absl::Milliseconds(100);

absl::StatusOr<ValueTree> ReadGpuStates(Os& os) {
  const absl::StatusOr<ValueTree> sample = SampleChannels(os, "GPU Stats/GPU Performance States");
  if (!sample.ok()) return sample.status();
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    if (channel["name"].text() == "GPUPH" && HasState(channel, "OFF")) return channel;
  }
  return absl::NotFoundError("IOReport has no channel GPUPH with a state OFF");
}

// macOS counts GPU energy only per app. Splits an app's energy among its processes by GPU time.
void ShareOutEnergy(const DeltaTracker::Counts& nanojoules, const std::map<int, uint64_t>& gains,
                    Processes& processes) {
  std::map<uint64_t, std::vector<int>> workers;  // By coalition.
  for (const auto& [pid, gain] : gains) {
    if (gain > 0) workers[processes.CoalitionOf(pid, *processes.Find(pid))].push_back(pid);
  }
  for (const auto& [coalition, pids] : workers) {
    const auto energy = nanojoules.find(coalition);
    if (energy == nanojoules.end()) continue;
    double total = 0;
    for (const int pid : pids) total += static_cast<double>(gains.at(pid));
    for (const int pid : pids) {
      const double share = static_cast<double>(gains.at(pid)) / total;
      processes.Find(pid)->gpu_nanojoules +=
          static_cast<uint64_t>(share * static_cast<double>(energy->second));
    }
  }
}

// Returns as much of `backlog` as fits into the `awake` time, and leaves a limited rest for later.
absl::Duration TakeFromBacklog(absl::Duration awake, absl::Duration& backlog) {
  const absl::Duration counted = std::min(backlog, awake);
  backlog = std::min(backlog - counted, kMaxBacklog);
  return counted;
}

}  // namespace

// Returns for how long the GPU was awake since the clients were last read.
absl::Duration Gpu::AwakeSinceLastRead(Instant now, const DeviceReading& device) {
  std::optional<Count> awake;
  if (!device.awake.empty()) awake = device.awake.begin()->second;
  absl::Duration most = now - clients_read_.value_or(now);
  if (awake && awake_) most *= ShareBetween(*awake_, *awake).value_or(1);
  awake_ = awake;
  return most;
}

// The driver's Device Utilization % is no share of time: it has read 67 at a true 23 %, and 8 at
// full load. The clients' time is close, but counts overlapping command buffers twice, so the
// awake time bounds it.
void Gpu::AddLoad(const Gains& gains, absl::Duration awake, Instant now, DeviceReading& device) {
  for (const auto& [pid, gain] : gains) backlog_ += absl::Nanoseconds(gain);
  busy_ += TakeFromBacklog(awake, backlog_);
  const auto nanoseconds = static_cast<uint64_t>(absl::ToInt64Nanoseconds(busy_));
  device.engines = {{{"gpu"}, Basis::kClients, {{nanoseconds, now, KernelTimeRule(1e-9)}}}};
}

absl::Status Gpu::ReadClock(const ValueTree& channel, DeviceReading& device) {
  if (absl::Status status = tables_.Load(os_); !status.ok()) return status;
  const std::vector<double>& table = tables_.gpu();
  if (table.empty()) return absl::NotFoundError("pmgr has no table of the GPU's frequencies");
  device.clocks = {{.name = "gpu",
                    .hertz = clock_.Advance(channel, table),
                    .max_hertz = *std::max_element(table.begin(), table.end())}};
  return absl::OkStatus();
}

absl::StatusOr<Gpu::Gains> Gpu::ReadClients(Processes& processes) {
  const absl::StatusOr<ValueTree> clients =
      os_.Query({mac_topic::kClients, kGpuClass, {"IOUserClientCreator", "AppUsage"}});
  if (!clients.ok()) return clients.status();
  DeltaTracker::Counts times;
  std::map<uint64_t, int> pids;  // By client.
  bool any_counted = false;
  for (const ValueTree& client : clients->items()) {
    const std::optional<uint64_t> id = client["id"].count();
    const std::optional<int> pid = CreatorPid(client);
    if (!id || !pid) continue;
    any_counted = any_counted || client["AppUsage"].exists();
    // If the process is too new to be listed, record 0 so that the next sample counts all its time.
    times[*id] = 0;
    if (processes.Find(pid) == nullptr) continue;
    pids[*id] = *pid;
    for (const ValueTree& context : client["AppUsage"].items()) {
      times[*id] += context["accumulatedGPUTime"].count().value_or(0);
    }
  }
  if (!any_counted) return absl::NotFoundError("the driver's clients have no AppUsage");

  Gains gains;
  for (const auto& [id, gain] : clients_.Advance(std::move(times))) {
    if (pids.contains(id)) gains[pids[id]] += gain;
  }
  return gains;
}

// Every app with a window is a client. A client is reported only if its process has used the GPU
// since we started or is already tracked.
void Gpu::AddClients(const Gains& gains, const CoalitionGains& coalitions, Processes& processes,
                     DeviceReading& device, Readings& out) {
  const Instant now = os_.Now();
  const absl::Duration awake = AwakeSinceLastRead(now, device);
  AddLoad(gains, awake, now, device);
  if (coalitions.gpu_nanojoules) ShareOutEnergy(*coalitions.gpu_nanojoules, gains, processes);
  const std::optional<Instant> before = std::exchange(clients_read_, now);
  for (const auto& [pid, gain] : gains) {
    Processes::Process& process = *processes.Find(pid);
    process.gpu_backlog += absl::Nanoseconds(gain);
    process.gpu_ns += absl::ToInt64Nanoseconds(TakeFromBacklog(awake, process.gpu_backlog));
    process.tracked = process.tracked || gain > 0;
    if (!process.tracked) continue;
    // This sum restarts from 0 if the process was missing from a response.
    const Count busy{process.gpu_ns, now, DeviceTimeRule(1e-9)};
    out.clients.push_back(BusyClient(device, process.key, "gpu", busy, before));
    if (coalitions.gpu_nanojoules) {
      out.clients.back().energy = ClientEnergy(process.gpu_nanojoules, now);
    }
  }
}

absl::Status Gpu::Read(const CoalitionGains& coalitions, Processes& processes,
                       DeviceReading& device, Readings& out) {
  const absl::StatusOr<ValueTree> services =
      os_.Query({mac_topic::kServices, kGpuClass, {"gpu-core-count", "PerformanceStatistics"}});
  const absl::StatusOr<ValueTree> states = ReadGpuStates(os_);
  if (!services.ok() && !states.ok()) return services.status();
  const auto add_source = [&](const char* name, const absl::Status& status, const char* gives) {
    out.sources.push_back(DiagnoseOnMac(name, status, {gives}, device.bus_id));
  };
  const ValueTree service =
      services.ok() && !services->items().empty() ? services->items()[0] : ValueTree();
  device.driver = service["class"].text();
  if (const auto cores = service["gpu-core-count"].count(); cores > 0U && cores < 4096U) {
    device.cores = static_cast<int>(*cores);
  }
  if (states.ok()) device.awake[""] = PoweredTime(*states, os_.Now());
  const absl::StatusOr<Gains> clients = ReadClients(processes);
  if (clients.ok()) AddClients(*clients, coalitions, processes, device, out);
  add_source("busy time", clients.status(),
             "the time of the driver's clients, up to the awake time");

  const auto bytes = service["PerformanceStatistics"]["In use system memory"].count();
  if (bytes) device.memory = {{.location = Location::kSystem, .used_bytes = bytes}};
  add_source("memory",
             bytes ? absl::OkStatus() : absl::NotFoundError("the driver reports no memory use"),
             "the driver's In use system memory");

  add_source("awake time", states.status(), "IOReport");
  add_source("clock", states.ok() ? ReadClock(*states, device) : states.status(), "IOReport");

  const absl::StatusOr<double>& celsius = thermometer_.Read(os_);
  if (celsius.ok()) device.temperatures_celsius["gpu"] = *celsius;
  add_source("temperature", celsius.status(), "the mean of the GPU's sensors");

  device.idle_without_clients = clients.ok();
  device.accounting.users_hidden = !clients.ok();
  add_source("time per process", clients.status(), "the driver's clients");
  out.sources.push_back(DiagnoseAppEnergy(
      coalitions, coalitions.gpu_nanojoules,
      "an estimate: each app's energy, split among its processes by GPU time", device.bus_id));
  return absl::OkStatus();
}

}  // namespace accelstat::apple
