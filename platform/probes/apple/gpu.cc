#include "platform/probes/apple/gpu.h"

#include <algorithm>
#include <set>
#include <utility>

#include "platform/probes/apple/macos/queries.h"
#include "platform/probes/apple/system.h"

namespace accelstat::apple {
namespace {

constexpr char kGpuClass[] = "AGXAccelerator";

// Command queues run in parallel, so a process can gain more than one second per second.
constexpr double kMaxQueues = 64;

absl::StatusOr<ValueTree> ReadGpuStates(Os& os) {
  const absl::StatusOr<ValueTree> sample = SampleChannels(os, "GPU Stats/GPU Performance States");
  if (!sample.ok()) return sample.status();
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    if (channel["name"].text() == "GPUPH" && HasState(channel, "OFF")) return channel;
  }
  return absl::NotFoundError("IOReport has no channel GPUPH with a state OFF");
}

}  // namespace

absl::Status Gpu::ReadLoad(const ValueTree& service, double clients_ratio, DeviceReading& device) {
  const std::optional<double> percent =
      service["PerformanceStatistics"]["Device Utilization %"].number();
  if (!(percent >= 0 && percent <= 100)) {
    load_.Interrupt();
    return absl::NotFoundError("the driver reports no Device Utilization % from 0 to 100");
  }
  // Each read resets the driver's value, so it can be 0 just after another monitor has read it.
  const double ratio = *percent > 0 ? *percent / 100 : std::min(clients_ratio, 1.0);
  device.engines = {{{"gpu"}, Basis::kSampled, {load_.Add(ratio, os_.Now())}}};
  return absl::OkStatus();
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

// Every app with a window is a client. A client is reported only if its process has used the GPU
// since we started or is already tracked.
absl::StatusOr<double> Gpu::ReadClients(Processes& processes, const DeviceReading& device,
                                        Readings& out) {
  const absl::StatusOr<ValueTree> clients =
      os_.Query({mac_topic::kClients, kGpuClass, {"IOUserClientCreator", "AppUsage"}});
  if (!clients.ok()) return clients.status();
  const Instant now = os_.Now();
  DeltaTracker::Counts times;
  std::map<uint64_t, Processes::Process*> holders;
  bool any_counted = false;
  for (const ValueTree& client : clients->items()) {
    const std::optional<uint64_t> id = client["id"].count();
    if (!id || !CreatorPid(client)) continue;
    holders[*id] = processes.Find(CreatorPid(client));
    any_counted = any_counted || client["AppUsage"].exists();
    // If the process is too new to be listed, record 0 so that the next sample counts all its time.
    times[*id] = 0;
    if (holders[*id] == nullptr) continue;
    for (const ValueTree& context : client["AppUsage"].items()) {
      times[*id] += context["accumulatedGPUTime"].count().value_or(0);
    }
  }
  if (!any_counted) return absl::NotFoundError("the driver's clients have no AppUsage");

  std::set<Processes::Process*> attached;
  absl::Duration gained;
  for (const auto& [id, gain] : clients_.Advance(std::move(times))) {
    if (holders[id] == nullptr) continue;
    holders[id]->gpu_ns += gain;
    gained += absl::Nanoseconds(gain);
    attached.insert(holders[id]);
  }
  const std::optional<Instant> before = std::exchange(clients_read_, now);
  for (Processes::Process* process : attached) {
    process->tracked = process->tracked || process->gpu_ns > 0;
    if (!process->tracked) continue;
    // This sum restarts from 0 if the process was missing from a response.
    const Count busy{process->gpu_ns, now, DeviceTimeRule(1e-9, kMaxQueues)};
    out.clients.push_back(BusyClient(device, process->key, "gpu", busy, before));
  }
  return before && now > *before ? absl::FDivDuration(gained, now - *before) : 0;
}

absl::Status Gpu::Read(Processes& processes, DeviceReading& device, Readings& out) {
  const absl::StatusOr<ValueTree> services =
      os_.Query({mac_topic::kServices, kGpuClass, {"gpu-core-count", "PerformanceStatistics"}});
  const absl::StatusOr<ValueTree> states = ReadGpuStates(os_);
  if (!services.ok() && !states.ok()) {
    load_.Interrupt();
    return services.status();
  }
  const auto add_source = [&](const char* name, const absl::Status& status, const char* gives) {
    out.sources.push_back(DiagnoseOnMac(name, status, {gives}, device.bus_id));
  };
  const ValueTree service =
      services.ok() && !services->items().empty() ? services->items()[0] : ValueTree();
  device.driver = service["class"].text();
  if (const auto cores = service["gpu-core-count"].count(); cores > 0U && cores < 4096U) {
    device.cores = static_cast<int>(*cores);
  }
  const absl::StatusOr<double> clients = ReadClients(processes, device, out);
  const absl::Status load = ReadLoad(service, clients.value_or(0), device);
  add_source("busy time", services.ok() ? load : services.status(),
             "the driver's Device Utilization %");

  const auto bytes = service["PerformanceStatistics"]["In use system memory"].count();
  if (bytes) device.memory = {{.location = Location::kSystem, .used_bytes = bytes}};
  add_source("memory",
             bytes ? absl::OkStatus() : absl::NotFoundError("the driver reports no memory use"),
             "the driver's In use system memory");

  if (states.ok()) device.awake[""] = PoweredTime(*states, os_.Now());
  add_source("awake time", states.status(), "IOReport");
  add_source("clock", states.ok() ? ReadClock(*states, device) : states.status(), "IOReport");

  const absl::StatusOr<double>& celsius = thermometer_.Read(os_);
  if (celsius.ok()) device.temperatures_celsius["gpu"] = *celsius;
  add_source("temperature", celsius.status(), "the mean of the GPU's sensors");

  device.idle_without_clients = clients.ok();
  add_source("time per process", clients.status(), "the driver's clients");
  return absl::OkStatus();
}

}  // namespace accelstat::apple
