#include "platform/probes/mediatek/apu_load.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/probes/mediatek/sources.h"

namespace accelstat::mediatek {
namespace {

constexpr char kApuNode[] = "/dev/apusys";
constexpr absl::Duration kTroubleShownFor = absl::Seconds(30);

std::vector<Latency> Percentiles(std::vector<absl::Duration> latencies) {
  if (latencies.empty()) return {};
  std::sort(latencies.begin(), latencies.end());
  std::vector<Latency> percentiles;
  for (const size_t percent : {50, 99, 100}) {
    const size_t rank = (latencies.size() * percent + 99) / 100;
    percentiles.push_back(
        {"device", absl::StrCat("p", percent), absl::ToDoubleSeconds(latencies[rank - 1])});
  }
  return percentiles;
}

std::map<std::string, Count> ToCounts(const std::map<std::string, Meter>& meters, Instant now) {
  std::map<std::string, Count> counts;
  for (const auto& [name, meter] : meters) counts[name] = meter.ToCount(now);
  return counts;
}

}  // namespace

ApuLoad::Totals::Totals(absl::Duration interval, Instant now) : busy(interval, now) {}

void ApuLoad::Totals::Add(const Work& work, absl::Duration covered, absl::Duration interval,
                          Instant now) {
  busy.Add(absl::ToDoubleSeconds(work.busy), covered);
  for (const auto& [result, count] : work.results) results.try_emplace(result, interval, now);
  // So that the first failure shows as a rise. Some layouts have no results, and so no failures.
  if (results.contains("completed")) results.try_emplace("failed", interval, now);
  for (auto& [result, meter] : results) {
    meter.Add(work.results.contains(result) ? work.results.at(result) : 0, covered);
  }
  latencies = Percentiles(work.latencies);
}

absl::StatusOr<CommandWindow> ApuLoad::ReadLog(bool off) {
  if (!log_) log_ = MakeCommandLog(os_);
  const bool was_working = std::exchange(source_, log_.get()) == log_.get() && status_.ok();
  // One more read after it has gone off takes the results of the last commands.
  if (off && was_working && std::exchange(was_off_, true) && !checking_.Due(os_.Now())) {
    return log_->Skip();
  }
  was_off_ = off;
  absl::StatusOr<CommandWindow> window = log_->Read(off);
  if (off && window.ok() && !window->batch.device.latencies.empty()) power_misleads_ = true;
  return window;
}

absl::StatusOr<CommandWindow> ApuLoad::ReadBest(bool off) {
  if (!trace_) return ReadLog(off);
  // Where the host schedules, the event exists and never fires. So the log serves until it has.
  const bool proven = trace_->understood();
  absl::StatusOr<CommandWindow> traced = trace_->Read(/*powered_off=*/false);
  trace_status_ = traced.status();
  if (!traced.ok() || !proven) {
    absl::StatusOr<CommandWindow> logged = ReadLog(off);
    if (!traced.ok() || (logged.ok() && log_->understood())) return logged;
  } else if (log_) {
    lost_before_ += std::exchange(log_, nullptr)->lost();
  }
  source_ = trace_.get();
  return traced;
}

ApuLoad::Account& ApuLoad::AccountOf(int pid, Instant now) {
  auto account = accounts_.find(pid);
  if (account == accounts_.end()) {
    Account fresh{Totals(interval_, now), absl::StrCat("commands ", ++serial_)};
    fresh.seen = now;
    account = accounts_.emplace(pid, std::move(fresh)).first;
  }
  return account->second;
}

void ApuLoad::Add(const CommandWindow& window, Instant now) {
  if (!device_) device_.emplace(interval_, now);
  device_->Add(window.batch.device, window.covered, interval_, now);
  for (const auto& [pid, work] : window.batch.processes) AccountOf(pid, now).seen = now;
  for (auto& [pid, account] : accounts_) {
    const auto work = window.batch.processes.find(pid);
    account.active = work != window.batch.processes.end();
    account.totals.Add(account.active ? work->second : Work(), window.covered, interval_, now);
  }
}

void ApuLoad::Advance(const std::optional<Residency::Reading>& power, ProcessScanner& scan) {
  if (!reading_.Due(os_.Now())) return;
  if (may_trace_ && !trace_) {
    trace_ = MakeCommandTrace(os_, scan.Scan()->container_pids ? std::nullopt : os_.OwnPid());
  }
  const std::optional<uint64_t> count = power ? std::optional(power->milliseconds) : std::nullopt;
  const std::optional<uint64_t> before = std::exchange(power_at_last_read_, count);
  const bool off = power && power->proven && !power_misleads_ && !power->powered && count == before;
  seen_awake_ = seen_awake_ || (count && before && count != before);

  const absl::StatusOr<CommandWindow> window = ReadBest(off);
  status_ = window.status();
  if (!window.ok()) return;
  Add(*window, os_.Now());
  if (seen_awake_ && !source_->understood()) {
    status_ =
        absl::NotFoundError(source_->Name() + " has recorded nothing, though the APU was powered");
  }
}

std::vector<int> ApuLoad::Unnamed() const {
  std::vector<int> pids;
  for (const auto& [pid, account] : accounts_) {
    if (account.active && (account.owner.key.empty() || account.owner.exited)) pids.push_back(pid);
  }
  return pids;
}

ClientReading ApuLoad::ToClient(const Account& account, bool holds, Instant now) const {
  ClientReading client{.id = account.id, .owner = account.owner.key, .time = now};
  client.closed = account.owner.exited || (!holds && !account.active);
  if (!status_.ok()) return client;
  client.engines = {{{"apu"}, account.totals.busy.ToCount(now)}};
  client.executions = ToCounts(account.totals.results, now);
  if (!client.closed) client.latencies = account.totals.latencies;
  return client;
}

void ApuLoad::Report(const ScanResult& scan, DeviceReading& device, Readings& out) {
  const Instant now = os_.Now();
  if (status_.ok()) {
    device.engines = {{{"apu"}, Basis::kMeasured, {device_->busy.ToCount(now)}}};
    device.executions = ToCounts(device_->results, now);
    device.latencies = device_->latencies;
  }
  // The log has the machine's own pids, which in a container are other processes'.
  const int sign = scan.container_pids ? -1 : 1;
  std::map<int, const FollowedProcess*> living;
  for (const FollowedProcess& process : scan.processes) {
    const int pid = sign * process.owner.pid.value_or(0);
    living[pid] = &process;
    const auto known = accounts_.find(pid);
    if (known != accounts_.end() && !known->second.owner.key.empty() &&
        known->second.owner.key != process.owner.key && !known->second.active) {
      accounts_.erase(known);  // Its pid was handed out again.
    }
    if (process.Holds(kApuNode)) AccountOf(pid, now);
  }
  // One that has gone stays until the log has been read past its end.
  std::erase_if(accounts_, [&](const auto& entry) {
    return !living.contains(entry.first) && !entry.second.active &&
           now - entry.second.seen > 2 * interval_ + absl::Seconds(3);
  });
  for (auto& [pid, account] : accounts_) {
    const auto process = living.find(pid);
    OwnerReading& owner = account.owner;
    if (process != living.end()) {
      owner = process->second->owner;
      account.seen = now;
    } else if (owner.key.empty() || owner.key == account.id) {
      owner = {.key = account.id, .exited = !account.active};
      if (pid > 0) owner.pid = pid;
    } else {
      owner.exited = true;
      owner.cpu.reset();
    }
    out.owners.push_back(owner);
    ClientReading client =
        ToClient(account, process != living.end() && process->second->Holds(kApuNode), now);
    client.bus_id = device.bus_id;
    if (pid < 0) client.engines.reset();
    out.clients.push_back(std::move(client));
  }
  AddSources(device.bus_id, out);
}

void ApuLoad::AddSources(const std::string& bus_id, Readings& out) const {
  const auto add = [&](const char* name, const absl::Status& status, std::string_view gives,
                       std::string_view cure) {
    out.sources.push_back(DiagnoseOnBoard(name, status, gives, cure, bus_id));
  };
  add("busy time", status_, source_->Name(),
      may_trace_
          ? "The kernel needs CONFIG_MTK_APUSYS_DEBUG."
          : "The kernel needs CONFIG_MTK_APUSYS_DEBUG. Or try, as root: --intrusive=apu_ftrace");
  if (may_trace_ && !trace_status_.ok()) {
    add("trace event", trace_status_, "", "Mount tracefs. Some kernels lack this event.");
  }
  if (!status_.ok()) return;
  out.lost_events = lost_before_ + (log_ ? log_->lost() : 0) + (trace_ ? trace_->lost() : 0);
  if (source_->trouble_time() > os_.Now() - kTroubleShownFor) {
    out.sources.push_back(
        {.name = "command events",
         .state = SourceState::kFailing,
         .detail = source_->trouble(),
         .cure = "Counters miss those commands. Try --interval=1s, or --intrusive=apu_ftrace.",
         .device = bus_id});
  }
}

}  // namespace accelstat::mediatek
