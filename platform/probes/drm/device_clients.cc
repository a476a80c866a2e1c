#include "platform/probes/drm/device_clients.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "metrics/readings.h"
#include "metrics/source.h"
#include "platform/linux/drm/drivers.h"
#include "platform/linux/drm/identity.h"
#include "platform/os/files.h"
#include "platform/probes/drm/client_reading.h"

namespace accelstat {
namespace {

// These keep copies of descriptors on behalf of others.
bool IsCustodian(const OwnerReading& owner) {
  return owner.pid == 1 || owner.labels.process == "systemd" ||
         owner.labels.process == "systemd-logind" || owner.labels.process == "elogind";
}

// fdinfo does not say which of a client's holders works it. It is the lowest pid that is no
// custodian, and stays that process while it holds on. `holders` are ordered by pid.
const Handle& ChooseOwner(const std::vector<const Handle*>& holders, const std::string& last) {
  const auto rank = [&](const Handle* handle) {
    const OwnerReading& owner = handle->process->owner;
    return std::pair(IsCustodian(owner), owner.key != last);
  };
  return **std::min_element(holders.begin(), holders.end(),
                            [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
}

// One holder that had it before we looked, or that we could not look at, makes the client old.
std::optional<Instant> OpenedAfter(const std::vector<const Handle*>& holders) {
  std::optional<Instant> earliest = holders.front()->opened_after;
  for (const Handle* holder : holders) earliest = std::min(earliest, holder->opened_after);
  return earliest;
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
    : os_(&os), device_(std::move(device)), identity_(Identity(os, device_)) {}

std::optional<bool> DeviceClients::IsProfiling(const std::vector<const Handle*>& handles) const {
  const uint64_t bits = FindDriver(device_.driver).profiling_bits;
  if (bits == 0 || device_.folder.empty()) return std::nullopt;
  const absl::StatusOr<uint64_t> mode = ReadNumber(*os_, device_.folder + "/device/profiling");
  if (mode.ok()) return (*mode & bits) != 0;
  // Before Linux 6.10 the switch is in debugfs, and panfrost prints times of 0 while it is off.
  bool any_time = false;
  for (const Handle* handle : handles) {
    if (!handle->info) continue;
    const ClientReading client = ToClientReading(*handle->info, "gpu", handle->time);
    if (!client.engines) continue;
    for (const ClientEngineReading& engine : *client.engines) {
      any_time = any_time || (engine.busy && engine.busy->raw > 0);
    }
  }
  return any_time;
}

std::optional<ClientReading> DeviceClients::ClientOf(const Handle& handle, Instant now) const {
  const bool asleep = handle.wakefulness == Wakefulness::kAsleep;
  if (!handle.info) {
    // A GPU's descriptor without DRM's keys is no client. On an NPU it is all that shows of one.
    if (absl::IsNotFound(handle.failure) && identity_.family == "gpu") return std::nullopt;
    ClientReading client{.time = now};
    if (asleep) client.engines.emplace();
    return client;
  }
  ClientReading client = ToClientReading(*handle.info, identity_.family, handle.time);
  if (profiling_ == false) client.engines.reset();  // Its times stand still, and would seem idle.
  if (!client.engines) return client;
  for (ClientEngineReading& engine : *client.engines) {
    if (!engine.busy) continue;
    engine.busy->clock_epoch = handle.sleep_count;
    if (asleep) engine.busy = Count{.time = now, .asleep = true};
  }
  return client;
}

void DeviceClients::Report(const std::vector<const Handle*>& handles, const ScanResult& scan,
                           Readings& out) {
  // The driver lists its engines a moment after it shows the device.
  if (identity_.engines.empty() && !device_.folder.empty()) {
    for (std::string& name : ListEngineClasses(*os_, device_)) {
      identity_.engines.push_back({.id = {std::move(name)}});
    }
  }
  profiling_ = IsProfiling(handles);
  DeviceReading device = identity_;
  std::map<std::string, std::vector<const Handle*>> holders;
  absl::Status failure;
  bool any_read = false;
  bool any_silent = false;
  for (const Handle* handle : handles) {
    holders[handle->id].push_back(handle);
    const bool silent = absl::IsNotFound(handle->failure);
    if (!silent) KeepWorst(failure, handle->failure);
    any_silent = any_silent || silent;
    any_read = any_read || silent || (handle->info && !handle->info->damaged);
    if (handle->info && device.clocks.empty()) AddClocks(*handle->info, device);
  }

  std::vector<ClientReading> clients;
  std::map<std::string, std::string> last_owners = std::exchange(owners_, {});
  for (const auto& [id, sharing] : holders) {
    const Handle& owner = ChooseOwner(sharing, last_owners[id]);
    const auto readable =
        std::find_if(sharing.begin(), sharing.end(), [](const Handle* h) { return h->info; });
    std::optional<ClientReading> client =
        ClientOf(readable != sharing.end() ? **readable : owner, os_->Now());
    if (!client) continue;
    client->bus_id = device_.bus_id;
    client->id = id;
    client->owner = owners_[id] = owner.process->owner.key;
    client->opened_after = OpenedAfter(sharing);
    clients.push_back(*std::move(client));
  }
  if (any_read) {
    // Only a driver that does not give time as a rule has a switch for it.
    gives_time_ = gives_time_.value_or(false) && FindDriver(device_.driver).gives_time;
    gives_memory_ = gives_memory_.value_or(false);
    for (const ClientReading& client : clients) {
      if (client.engines) gives_time_ = true;
      if (!client.memory.empty()) gives_memory_ = true;
    }
  }
  if (profiling_) gives_time_ = profiling_;

  // From inside a container, the machine's clients are all out of sight.
  device.idle_without_clients = scan.status.ok() && !scan.container_pids &&
                                gives_time_.value_or(FindDriver(device_.driver).gives_time);
  device.clients_incomplete = scan.unreadable > 0 || !scan.why_hidden.ok() || !failure.ok() ||
                              (any_silent && gives_time_.value_or(false));
  device.users_hidden = any_silent && identity_.family == "gpu";
  device.uncounted_work = FindDriver(device_.driver).uncounted_work;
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
      status = absl::NotFoundError(absl::StrCat(device_.driver, " does not give it in fdinfo"));
    }
    const std::string gives = absl::StrCat(
        given ? "fdinfo" : "fdinfo, untried: no process has been read on this device", caveat);
    out.sources.push_back(Diagnose(name, status, {gives, cure}, device_.bus_id));
  };
  if (profiling_ == false) {
    out.sources.push_back(Diagnose("time per process",
                                   absl::NotFoundError("it is unavailable while profiling is off"),
                                   {"", driver.if_no_time}, device_.bus_id));
  } else {
    const std::string caveat =
        driver.uncounted_work.empty()
            ? ""
            : absl::StrCat("; the driver leaves out ", driver.uncounted_work);
    add("time per process", gives_time_, caveat, driver.if_no_time);
  }
  add("memory per process", gives_memory_, "", driver.if_no_memory);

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
       .cure = "It is shown without a location. Please report the region's name and the driver.",
       .device = device_.bus_id});
}

}  // namespace accelstat
