#include "platform/probes/apple/ane.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/os/files.h"
#include "platform/probes/apple/channels.h"
#include "platform/probes/apple/macos/queries.h"

namespace accelstat::apple {
namespace {

// Which macOS has which is not known.
constexpr const char* kAneClientParents[] = {"H1xANELoadBalancer", kAneClass};

}  // namespace

// There is a service for each engine.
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

absl::Status Ane::ReadTime(Processes& processes, DeviceReading& device, Readings& out) {
  const absl::StatusOr<ValueTree> coalitions = os_.Query({mac_topic::kCoalitions});
  if (!coalitions.ok()) return coalitions.status();
  const Instant now = os_.Now();
  Growth::Counts times;
  for (const ValueTree& coalition : coalitions->items()) {
    const std::optional<uint64_t> id = coalition["id"].count();
    const std::optional<uint64_t> time = coalition["ane_ns"].count();
    if (id && time) times[*id] = *time;
    counted_ = counted_ || time > 0U;
  }
  std::erase_if(apps_, [&](const auto& app) { return !times.contains(app.first); });
  for (const auto& [id, gain] : coalitions_.Advance(std::move(times))) {
    nanoseconds_ += gain;
    if (gain > 0) apps_[id].nanoseconds += gain;
  }
  const std::optional<Instant> before = std::exchange(coalitions_read_, now);
  if (!counted_) return absl::NotFoundError("no app has any yet, so this macOS may not count it");

  const CountRule rule = KernelTimeRule(1e-9 / engines_);
  device.engines = {{{"ane"}, Basis::kMeasured, {{nanoseconds_, now, rule}}}};
  for (auto& [id, app] : apps_) {
    OwnerReading owner = processes.DescribeCoalition(id);
    if (!owner.labels.process.empty() || app.owner.key.empty()) app.owner = std::move(owner);
    out.owners.push_back(app.owner);
    // Our sum starts again if the coalition was missing from a list.
    const Count busy{app.nanoseconds, now, DeviceTimeRule(rule.unit)};
    out.clients.push_back({.bus_id = device.bus_id,
                           .id = app.owner.key,
                           .owner = app.owner.key,
                           .time = now,
                           .opened_after = before,
                           .engines = std::vector<ClientEngineReading>{{{"ane"}, busy}}});
  }
  return absl::OkStatus();
}

// The PMP's histograms of bandwidth saturate, so only these true counters serve.
absl::Status Ane::ReadTraffic(DeviceReading& device) {
  const absl::StatusOr<ValueTree> sample = SampleFirst(os_, {"AMC Stats/Perf Counters"});
  if (!sample.ok()) return sample.status();
  constexpr CountRule kRule{.max_per_second = 4e12, .restarts = true};
  for (const ValueTree& channel : (*sample)["channels"].items()) {
    const std::string_view name = channel["name"].text();
    const std::optional<uint64_t> bytes = channel["value"].count();
    const bool reads = IsNamed(name, "ANE# DCS RD");
    if (!bytes || (!reads && !IsNamed(name, "ANE# DCS WR"))) continue;
    std::vector<Count>& counts = device.transferred_bytes[reads ? "read" : "write"];
    counts.push_back({*bytes, os_.Now(), kRule, absl::StrCat(name, " ", counts.size())});
  }
  if (!device.transferred_bytes.empty()) return absl::OkStatus();
  return absl::NotFoundError("IOReport has no byte counter for it");
}

// Work that is sent through the daemon needs no connection, but does hold memory.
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
    process.followed = true;
    ClientReading client{
        .bus_id = device.bus_id, .id = process.key, .owner = process.key, .time = os_.Now()};
    if (process.neural_bytes > 0) {
      client.memory = {{"neural", Location::kSystem, process.neural_bytes}};
    }
    out.clients.push_back(std::move(client));
  }
}

absl::Status Ane::Read(const System& system, bool has_energy, Processes& processes,
                       DeviceReading& device, Readings& out) {
  if (finding_.Due(os_.Now())) Identify();
  const absl::StatusOr<std::string_view> awake = awake_.Read(os_, device);
  if (!found_.ok() && !awake.ok() && !has_energy) return found_;
  device.driver = driver_;
  device.cores = cores_;
  device.clients_incomplete = !processes.usage_status().ok();
  const auto note = [&](const char* name, const absl::Status& status, const Advice& advice) {
    out.sources.push_back(DiagnoseOnMac(name, status, advice, device.bus_id));
  };
  const bool too_old = !system.accounts_for_ane;
  const absl::Status needs_newer = absl::UnimplementedError("it needs macOS 15 or later");

  ReadHolders(processes, device, out);
  note("busy time", too_old ? needs_newer : ReadTime(processes, device, out),
       {"the time that macOS bills to each app",
        "Awake time and power still tell whether it is in use."});
  note("awake time", awake.status(), {awake.value_or("")});
  note("memory traffic", ReadTraffic(device), {"IOReport", "Many chips do not give it."});
  note("memory per process", too_old ? needs_newer : absl::OkStatus(), {"its neural footprint"});
  note("cores", cores_ ? absl::OkStatus() : absl::NotFoundError("the driver does not count them"),
       {"the driver's count. macOS has no figure for each"});
  return absl::OkStatus();
}

}  // namespace accelstat::apple
