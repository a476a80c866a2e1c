#include "platform/probes/drm/device_clients.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "metrics/source.h"
#include "platform/linux/drm/drivers.h"
#include "platform/os/files.h"

namespace accelstat {
namespace {

// Returns true for a process that keeps copies of descriptors on behalf of other processes.
bool IsSessionManager(const OwnerReading& owner) {
  return owner.pid == 1 || owner.labels.process == "systemd" ||
         owner.labels.process == "systemd-logind" || owner.labels.process == "elogind";
}

// fdinfo does not say which of a client's holders submits the work. Chooses the previous owner, or
// else the lowest pid, but avoids session managers. `holders` are ordered by pid.
const OpenFile& ChooseOwner(const std::vector<const OpenFile*>& holders, const std::string& last) {
  const auto rank = [&](const OpenFile* file) {
    const OwnerReading& owner = file->process->owner;
    return std::pair(IsSessionManager(owner), owner.key != last);
  };
  return **std::min_element(holders.begin(), holders.end(),
                            [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
}

// If the opening time of any holder is unknown, the client's is unknown too.
std::optional<Instant> OpenedAfter(const std::vector<const OpenFile*>& holders) {
  std::optional<Instant> earliest = holders.front()->opened_after;
  for (const OpenFile* holder : holders) earliest = std::min(earliest, holder->opened_after);
  return earliest;
}

std::optional<Count> BusyCount(const FdinfoEngine& engine, Instant time) {
  if (engine.garbled) return std::nullopt;
  const auto capacity = static_cast<double>(engine.capacity);
  if (engine.busy_nanoseconds) {
    return Count{*engine.busy_nanoseconds, time, KernelTimeRule(1e-9 / capacity)};
  }
  if (!engine.busy_cycles || !engine.total_cycles) return std::nullopt;
  return Count{.raw = *engine.busy_cycles,
               .time = time,
               .rule = KernelTimeRule(1 / capacity),
               .clock_ticks = engine.total_cycles};
}

std::vector<Region> UsedMemory(const Fdinfo& info) {
  std::vector<Region> memory;
  std::set<Location> unknown;  // Locations with an unreadable region: their sum would be too low.
  for (const FdinfoRegion& region : info.regions) {
    const Location location = RegionLocation(region.name);
    const std::optional<uint64_t> bytes = region.Used();
    if (!bytes) {
      unknown.insert(location);
    } else if (*bytes > 0 ||
               (location != Location::kUnknown && !region.name.starts_with("stolen"))) {
      memory.push_back({region.name, location, *bytes});
    }
  }
  std::erase_if(memory, [&](const Region& region) { return unknown.contains(region.location); });
  return memory;
}

ClientReading ToClientReading(const Fdinfo& info, std::string_view family, Instant time) {
  ClientReading client{.time = time, .memory = UsedMemory(info)};
  Driver driver = FindDriver(info.driver);
  const auto counted = std::count_if(info.engines.begin(), info.engines.end(),
                                     [](const FdinfoEngine& engine) { return engine.counted; });
  if (counted == 0 && (!driver.omits_idle_engines || info.damaged)) return client;
  driver.single_engine = driver.single_engine && counted == 1;
  client.engines.emplace();
  for (const FdinfoEngine& engine : info.engines) {
    if (!engine.counted) continue;
    client.engines->push_back({{EngineClass(driver, family, engine.name)},
                               BusyCount(engine, time),
                               static_cast<double>(engine.capacity)});
  }
  return client;
}

void AddClocks(const Fdinfo& info, DeviceReading& device) {
  for (const FdinfoEngine& engine : info.engines) {
    if (!engine.hertz && !engine.max_hertz) continue;
    device.clocks.push_back(
        {.name = EngineClass(FindDriver(info.driver), device.family, engine.name),
         .hertz = engine.hertz,
         .max_hertz = engine.max_hertz});
  }
}

}  // namespace

DeviceClients::DeviceClients(Os& os, DrmDevice device)
    : os_(&os), device_(std::move(device)), identity_(DescribeDevice(os, device_)) {}

std::optional<bool> DeviceClients::IsProfiling(const std::vector<const OpenFile*>& files) const {
  const uint64_t bits = FindDriver(device_.driver).profiling_bits;
  if (bits == 0 || device_.folder.empty()) return std::nullopt;
  const absl::StatusOr<uint64_t> mode = ReadNumber(*os_, device_.folder + "/device/profiling");
  if (mode.ok()) return (*mode & bits) != 0;
  // Before Linux 6.10 the switch is in debugfs, and panfrost prints 0 while profiling is off.
  for (const OpenFile* file : files) {
    if (!file->info) continue;
    for (const FdinfoEngine& engine : file->info->engines) {
      if (engine.counted && BusyCount(engine, file->time).value_or(Count()).raw > 0) return true;
    }
  }
  return false;
}

std::optional<ClientReading> DeviceClients::ClientOf(const OpenFile& file, Instant now) const {
  const bool asleep = file.power_state == PowerState::kSuspended;
  if (!file.info) {
    // On a GPU, a descriptor without DRM keys is not a client. Some NPU drivers never print keys.
    if (absl::IsNotFound(file.failure) && identity_.family == "gpu") return std::nullopt;
    ClientReading client{.time = now};
    if (asleep) client.engines.emplace();
    return client;
  }
  ClientReading client = ToClientReading(*file.info, identity_.family, file.time);
  client.unread = file.unread;
  if (profiling_ == false) client.engines.reset();  // Frozen times would look like idleness.
  if (!client.engines) return client;
  for (ClientEngineReading& engine : *client.engines) {
    if (!engine.busy) continue;
    engine.busy->clock_epoch = file.sleep_count;
    if (asleep) engine.busy = Count{.time = now, .asleep = true};
  }
  return client;
}

void DeviceClients::AddReadings(const std::vector<const OpenFile*>& files, const ScanResult& scan,
                                Readings& out) {
  // The driver lists its engines shortly after it registers the device.
  if (identity_.engines.empty() && !device_.folder.empty()) {
    for (std::string& name : ListEngineClasses(*os_, device_)) {
      identity_.engines.push_back({.id = {std::move(name)}});
    }
  }
  profiling_ = IsProfiling(files);
  const Driver& driver = FindDriver(device_.driver);
  DeviceReading device = identity_;
  std::map<std::string, std::vector<const OpenFile*>> holders;
  absl::Status failure;
  bool any_read = false;
  bool any_without_keys = false;
  for (const OpenFile* file : files) {
    holders[file->id].push_back(file);
    const bool without_keys = absl::IsNotFound(file->failure);
    if (!without_keys) KeepWorst(failure, file->failure);
    any_without_keys = any_without_keys || without_keys;
    any_read = any_read || without_keys || (file->info && !file->info->damaged);
    if (file->info && device.clocks.empty()) AddClocks(*file->info, device);
  }

  std::vector<ClientReading> clients;
  std::map<std::string, std::string> last_owners = std::exchange(owners_, {});
  for (const auto& [id, sharing] : holders) {
    const OpenFile& owner = ChooseOwner(sharing, last_owners[id]);
    const auto readable =
        std::find_if(sharing.begin(), sharing.end(), [](const OpenFile* h) { return h->info; });
    std::optional<ClientReading> client =
        ClientOf(readable != sharing.end() ? **readable : owner, os_->Now());
    if (!client) continue;
    client->bus_id = device_.bus_id;
    client->id = id;
    client->owner = owners_[id] = owner.process->owner.key;
    client->opened_after = OpenedAfter(sharing);
    client->uncounted =
        !driver.uncounted_node.empty() && owner.process->Holds(driver.uncounted_node);
    clients.push_back(*std::move(client));
  }
  if (any_read) {
    // A driver that does not normally report time may have a switch, so check it again each time.
    reports_time_ = reports_time_.value_or(false) && driver.reports_time;
    reports_memory_ = reports_memory_.value_or(false);
    for (const ClientReading& client : clients) {
      if (client.engines) reports_time_ = true;
      if (!client.memory.empty()) reports_memory_ = true;
    }
  }
  if (profiling_) reports_time_ = profiling_;

  // Inside a container, the host's clients are invisible.
  device.idle_without_clients =
      scan.status.ok() && !scan.container_pids && reports_time_.value_or(driver.reports_time);
  device.clients_incomplete = scan.unreadable > 0 || !scan.why_hidden.ok() || !failure.ok() ||
                              (any_without_keys && reports_time_.value_or(false));
  device.accounting = {.users_hidden = any_without_keys && identity_.family == "gpu",
                       .uncounted_work = std::string(driver.uncounted_work),
                       .omits_running_work = driver.omits_running_work};
  out.devices.push_back(std::move(device));
  AddSources(failure, clients, out);
  std::move(clients.begin(), clients.end(), std::back_inserter(out.clients));
}

void DeviceClients::AddSources(const absl::Status& failure,
                               const std::vector<ClientReading>& clients, Readings& out) const {
  const Driver& driver = FindDriver(device_.driver);
  const auto add = [&](const char* name, std::optional<bool> given, std::string_view caveat,
                       std::string_view cure) {
    absl::Status status = failure;
    if (status.ok() && !given.value_or(true)) {
      status = absl::NotFoundError(absl::StrCat(device_.driver, " does not report it in fdinfo"));
    }
    const std::string gives = absl::StrCat(
        given ? "fdinfo" : "fdinfo, untried: no client of this device has been read yet", caveat);
    out.sources.push_back(Diagnose(name, status, {gives, cure}, device_.bus_id));
  };
  if (profiling_ == false) {
    out.sources.push_back(Diagnose(
        "time per process", absl::NotFoundError("busy time is unavailable while profiling is off"),
        {"", driver.if_no_time}, device_.bus_id));
  } else {
    const std::string caveat = driver.caveat.empty() ? "" : absl::StrCat("; ", driver.caveat);
    add("time per process", reports_time_, caveat, driver.if_no_time);
  }
  add("memory per process", reports_memory_, "", driver.if_no_memory);

  std::set<std::string_view> unknown;
  for (const ClientReading& client : clients) {
    for (const Region& region : client.memory) {
      if (region.location == Location::kUnknown) unknown.insert(region.name);
    }
  }
  if (unknown.empty()) return;
  out.sources.push_back(
      {.name = "memory location",
       .state = SourceState::kAbsent,
       .detail = absl::StrCat("unknown region: ", absl::StrJoin(unknown, ", ")),
       .cure = "The region is shown without a location. Please report its name and the driver.",
       .device = device_.bus_id});
}

}  // namespace accelstat
