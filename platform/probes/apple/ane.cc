#include "platform/probes/apple/ane.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/macos/queries.h"
#include "util/status.h"

namespace accelstat::apple {
namespace {

constexpr char kAneClass[] = "H11ANEIn";

// It is not known which macOS versions use which class, so both are searched.
constexpr const char* kAneClientParents[] = {"H1xANELoadBalancer", kAneClass};

// The ANE has been seen to stay on for 5.3 to 6.2 s after its last job.
constexpr double kLingerSeconds = 6.2;

// An ANE that is off draws 0 W.
constexpr double kMinWorkWatts = 0.1;

using AwakeParts = std::map<std::string, Count>;

// Adds the time that channels matching `name` spent in the state `on`, or in any state but the
// first if `on` is empty. Each is keyed by `part`, or by its own name if `part` is empty.
void AddParts(Os& os, const absl::StatusOr<ValueTree>& sample, std::string_view name,
              std::string_view on, AwakeParts& parts, std::string_view part = "") {
  if (!sample.ok()) return;
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    if (!MatchesName(channel["name"].text(), name)) continue;
    if (!on.empty() && !HasState(channel, on)) continue;
    Count count = TimeInStates(channel, os.Now(), [&](size_t index, std::string_view state) {
      return on.empty() ? index > 0 : state == on;
    });
    if (count.clock_ticks == 0U) continue;
    count.id = channel["name"].text();
    std::string key = absl::AsciiStrToLower(part.empty() ? count.id : part);
    if (parts.contains(key)) absl::StrAppend(&key, "_", parts.size());
    parts[key] = count;
  }
}

// Fills `parts` from the best IOReport signal that this chip has, declares what that signal can
// prove, and returns its description.
std::string_view ReadAwakeParts(Os& os, AwakeParts& parts, Accounting& accounting) {
  AddParts(os, SampleChannels(os, "SoC Stats/Cluster Power States"), "ANE#", "ACT", parts);
  if (!parts.empty()) return "IOReport: the power state of the ANE's cluster";

  for (const std::string group : {"ANE", "ANE1"}) {
    AddParts(os, SampleChannels(os, group + "/IOP State"), "status", "Running", parts, group);
  }
  if (!parts.empty()) {
    accounting.wake_seconds = kLingerSeconds;
    return "IOReport: the ANE's firmware, which runs for some seconds after the last job";
  }

  // This comes last, because the floor can stay at its lowest state while the ANE draws watts.
  AddParts(os, SamplePmp(os, "DCS Floor"), "ANE#-DCS-BW", "", parts);
  accounting.awake_misses_work = !parts.empty();
  return "IOReport: the ANE's bandwidth requests, which can miss work";
}

}  // namespace

// The I/O registry has one service per engine.
void Ane::Identify() {
  ValueTree services;
  found_ = Store(os_.Query({mac_topic::kServices, kAneClass, {"DeviceProperties"}}), services);
  if (!found_.ok()) return;
  engines_ = std::max(1, static_cast<int>(services.items().size()));
  cores_.reset();
  for (const ValueTree& service : services.items()) {
    driver_ = service["class"].text();
    const auto cores = service["DeviceProperties"]["ANEDevicePropertyNumANECores"].count();
    if (cores > 0U && cores < 4096U) cores_ = cores_.value_or(0) + static_cast<int>(*cores);
  }
}

absl::Status Ane::ReadBusyTime(const CoalitionGains& gains, Processes& processes,
                               DeviceReading& device, Readings& out) {
  if (!gains.status.ok()) return gains.status;
  if (!gains.ane_nanoseconds) {
    return absl::NotFoundError("no app has ANE time yet, so macOS may not count it");
  }
  std::erase_if(apps_,
                [&](const auto& app) { return !gains.ane_nanoseconds->contains(app.first); });
  for (const auto& [id, gain] : *gains.ane_nanoseconds) {
    nanoseconds_ += gain;
    if (gain > 0) apps_[id].nanoseconds += gain;
  }

  const CountRule rule = KernelTimeRule(1e-9 / engines_);
  device.engines = {{{"ane"}, Basis::kMeasured, {{nanoseconds_, gains.time, rule}}}};
  for (auto& [id, app] : apps_) {
    OwnerReading owner = processes.DescribeCoalition(id);
    if (!owner.labels.process.empty() || app.owner.key.empty()) app.owner = std::move(owner);
    out.owners.push_back(app.owner);
    // This sum restarts from 0 if the coalition was missing from a response.
    const Count busy{app.nanoseconds, gains.time, DeviceTimeRule(rule.unit)};
    out.clients.push_back(BusyClient(device, app.owner.key, "ane", busy, gains.since));
    if (gains.ane_nanojoules && gains.ane_nanojoules->contains(id)) {
      app.nanojoules += gains.ane_nanojoules->at(id);
      out.clients.back().energy = ClientEnergy(app.nanojoules, gains.time);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> Ane::ReadAwakeTime(DeviceReading& device) {
  AwakeParts parts;
  if (const std::string_view description = ReadAwakeParts(os_, parts, device.accounting);
      !parts.empty()) {
    // A chip may list an engine that it never uses, so engines are not averaged.
    device.awake = parts.size() == 1 ? AwakeParts{{"", parts.begin()->second}} : std::move(parts);
    powered_.Interrupt();
    return description;
  }
  std::optional<bool> on;
  const ValueTree engines =
      OrEmpty(os_.Query({mac_topic::kServices, kAneClass, {"IOPowerManagement"}}));
  for (const ValueTree& engine : engines.items()) {
    const std::optional<uint64_t> state = engine["IOPowerManagement"]["CurrentPowerState"].count();
    if (state) on = on.value_or(false) || *state > 0;
  }
  if (!on) {
    powered_.Interrupt();
    return absl::NotFoundError("neither IOReport nor the driver reports the ANE's power state");
  }
  // The state turns on up to 0.8 s late, and is seen only at each sample.
  device.accounting.awake_misses_work = true;
  device.accounting.wake_seconds = kLingerSeconds;
  device.awake[""] = powered_.Add(*on ? 1 : 0, os_.Now());
  return "the driver's power state at each sample";
}

// Leaves out an awake time that stands still while the ANE draws power.
absl::Status Ane::DropFalseSleep(const RailEnergy& energy, DeviceReading& device) {
  uint64_t ticks = 0;
  for (const auto& [part, count] : device.awake) ticks += count.raw;
  const bool stood_still = std::exchange(awake_ticks_, ticks) == ticks;
  const bool draws_power = !energy.counts.empty() && energy.counts.front().summed &&
                           energy.counts.front().summed->rate >= kMinWorkWatts;
  if (!device.accounting.awake_misses_work || !stood_still || !draws_power) return absl::OkStatus();
  device.awake.clear();
  return absl::NotFoundError("the ANE draws power, but this chip's signal misses that work");
}

// Uses only the memory controller's byte counters, because the PMP's bandwidth histograms saturate.
absl::Status Ane::ReadTraffic(DeviceReading& device) {
  const absl::StatusOr<ValueTree> sample = SampleChannels(os_, "AMC Stats/Perf Counters");
  if (!sample.ok()) return sample.status();
  constexpr CountRule kRule{.max_per_second = 4e12, .restarts = true};
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    const std::string_view name = channel["name"].text();
    const std::optional<uint64_t> bytes = channel["value"].count();
    const bool reads = MatchesName(name, "ANE# DCS RD");
    if (!bytes || (!reads && !MatchesName(name, "ANE# DCS WR"))) continue;
    std::vector<Count>& counts = device.transferred_bytes[reads ? "read" : "write"];
    counts.push_back({*bytes, os_.Now(), kRule, absl::StrCat(name, " ", counts.size())});
  }
  if (!device.transferred_bytes.empty()) return absl::OkStatus();
  return absl::NotFoundError("IOReport has no byte counter for the ANE");
}

// A process that submits work through the aned daemon has no connection, but holds neural memory.
void Ane::ReadHolders(Processes& processes, const DeviceReading& device, Readings& out) {
  std::set<int> connected;
  for (const char* parent : kAneClientParents) {
    const ValueTree clients =
        OrEmpty(os_.Query({mac_topic::kClients, parent, {"IOUserClientCreator"}}));
    for (const ValueTree& client : clients.items()) {
      if (client["class"].text().ends_with("DirectPathClient")) {
        connected.insert(CreatorPid(client).value_or(-1));
      }
    }
  }
  for (auto& [pid, process] : processes.all()) {
    if (process.neural_bytes == 0 && (!connected.contains(pid) || process.name == "aned")) continue;
    process.tracked = true;
    ClientReading client{
        .bus_id = device.bus_id, .id = process.key, .owner = process.key, .time = os_.Now()};
    if (process.neural_bytes > 0) {
      client.memory = {{"neural", Location::kSystem, process.neural_bytes}};
    }
    out.clients.push_back(std::move(client));
  }
}

absl::Status Ane::Read(const System& system, const RailEnergy& energy, const CoalitionGains& gains,
                       Processes& processes, DeviceReading& device, Readings& out) {
  if (identify_limiter_.Due(os_.Now())) Identify();
  const absl::StatusOr<std::string_view> awake = ReadAwakeTime(device);
  if (!found_.ok() && !awake.ok() && !energy.listed) return found_;
  device.driver = driver_;
  device.cores = cores_;
  device.clients_incomplete = !processes.usage_status().ok();
  const auto add_source = [&](const char* name, const absl::Status& status, const Advice& advice) {
    out.sources.push_back(DiagnoseOnMac(name, status, advice, device.bus_id));
  };
  const bool too_old = !system.accounts_for_ane;
  const absl::Status needs_newer = absl::UnimplementedError("this needs macOS 15 or later");

  ReadHolders(processes, device, out);
  add_source("busy time", ReadBusyTime(gains, processes, device, out),
             {"the ANE time that macOS attributes to each app",
              "Power or awake time can still show whether the ANE is in use."});
  add_source("awake time", awake.ok() ? DropFalseSleep(energy, device) : awake.status(),
             {awake.value_or("")});
  out.sources.push_back(DiagnoseAppEnergy(
      gains, gains.ane_nanojoules, "an estimate: the energy that macOS attributes to each app",
      device.bus_id));
  add_source("throttling", throttling_.Read(os_, device), {"IOReport"});
  add_source("memory traffic", ReadTraffic(device),
             {"IOReport", "Many chips have no such counter."});
  add_source("memory per process", too_old ? needs_newer : absl::OkStatus(),
             {"each process's neural footprint"});
  add_source("cores",
             cores_ ? absl::OkStatus() : absl::NotFoundError("the driver reports no core count"),
             {"the driver's core count. macOS has no per-core metrics"});
  return absl::OkStatus();
}

}  // namespace accelstat::apple
