#include "platform/probes/mediatek/apu_load.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/linux/board_files.h"

namespace accelstat::mediatek {
namespace {

constexpr char kApuNode[] = "/dev/apusys";
constexpr absl::Duration kProblemShownFor = absl::Seconds(30);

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

void ApuLoad::Totals::Add(const Work& work, absl::Duration covered, absl::Duration interval,
                          Instant now) {
  busy.Add(absl::ToDoubleSeconds(work.busy), covered);
  for (const auto& [result, count] : work.results) results.try_emplace(result, interval, now);
  // Start the failures at 0, so that the first one shows as a rise. Some layouts have no results.
  if (results.contains("completed")) results.try_emplace("failed", interval, now);
  for (auto& [result, meter] : results) {
    meter.Add(work.results.contains(result) ? work.results.at(result) : 0, covered);
  }
  latencies = Percentiles(work.latencies);
}

absl::StatusOr<CommandWindow> ApuLoad::ReadLog(bool off) {
  if (!log_) log_ = MakeCommandLog(os_);
  const bool was_working = std::exchange(source_, log_.get()) == log_.get() && status_.ok();
  // Read once more after the APU powers off, to get the results of the last commands.
  if (off && was_working && std::exchange(was_off_, true) && !recheck_while_off_.Due(os_.Now())) {
    return log_->Skip();
  }
  was_off_ = off;
  return log_->Read(off);
}

absl::StatusOr<CommandWindow> ApuLoad::ReadBest(bool off) {
  if (!trace_) return ReadLog(off);
  // If the kernel schedules commands, the event exists but never fires. Use the log until it fires.
  const bool has_fired = trace_->has_commands();
  absl::StatusOr<CommandWindow> traced = trace_->Read(/*powered_off=*/false);
  trace_status_ = traced.status();
  if (!traced.ok() || !has_fired) {
    absl::StatusOr<CommandWindow> logged = ReadLog(off);
    if (!traced.ok() || (logged.ok() && log_->has_commands())) return logged;
  } else if (log_) {
    lost_before_ += std::exchange(log_, nullptr)->lost();
  }
  source_ = trace_.get();
  return traced;
}

ApuLoad::ProcessTotals& ApuLoad::TotalsOf(int pid, Instant now) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second;
  ProcessTotals fresh{
      .totals = {Meter(interval_, now)}, .id = absl::StrCat("commands ", ++serial_), .seen = now};
  return processes_.emplace(pid, std::move(fresh)).first->second;
}

void ApuLoad::Add(const CommandWindow& window, Instant now) {
  if (!device_) device_ = Totals{Meter(interval_, now)};
  device_->Add(window.batch.device, window.covered, interval_, now);
  for (const auto& [pid, work] : window.batch.processes) TotalsOf(pid, now).seen = now;
  for (auto& [pid, usage] : processes_) {
    const auto work = window.batch.processes.find(pid);
    usage.active = work != window.batch.processes.end();
    usage.totals.Add(usage.active ? work->second : Work(), window.covered, interval_, now);
  }
}

void ApuLoad::ReadCommands(const std::optional<AwakeTracker::Reading>& power,
                           const std::optional<Count>& interrupts, ProcessScanner& scanner) {
  if (!log_read_.Due(os_.Now())) return;
  if (may_trace_ && !trace_) {
    trace_ = MakeCommandTrace(os_, scanner.Scan()->container_pids ? std::nullopt : os_.OwnPid());
  }
  const std::optional<uint64_t> count = power ? std::optional(power->milliseconds) : std::nullopt;
  const std::optional<uint64_t> before = std::exchange(power_at_last_read_, count);
  const bool woke = count && before && count != before;
  const std::optional<uint64_t> replies =
      interrupts ? std::optional(interrupts->raw) : std::nullopt;
  const std::optional<uint64_t> replies_before = std::exchange(interrupts_at_last_read_, replies);
  const bool replied = replies && replies_before && replies != replies_before;
  // Runtime PM may not follow the power on a newer chip, so an interrupt overrules it.
  const bool still = power && !power->powered && count == before;
  const bool off = still && !power_unreliable_ && !replied;
  seen_awake_ = seen_awake_ || woke || replied;

  const absl::StatusOr<CommandWindow> window = ReadBest(off);
  status_ = window.status();
  if (!window.ok()) return;
  if (still && source_ == log_.get() && !window->batch.device.latencies.empty())
    power_unreliable_ = true;
  Add(*window, os_.Now());
  if (seen_awake_ && !source_->has_commands()) {
    status_ =
        absl::NotFoundError(source_->name() + " has recorded nothing, though the APU was powered");
  }
}

std::vector<int> ApuLoad::UnidentifiedPids() const {
  std::vector<int> pids;
  for (const auto& [pid, usage] : processes_) {
    if (usage.active && (usage.owner.key.empty() || usage.owner.exited)) pids.push_back(pid);
  }
  return pids;
}

ClientReading ApuLoad::ToClient(const ProcessTotals& usage, bool holds, Instant now) const {
  ClientReading client{.id = usage.id, .owner = usage.owner.key, .time = now};
  client.closed = usage.owner.exited || (!holds && !usage.active);
  if (!status_.ok()) return client;
  client.engines = {{{"apu"}, usage.totals.busy.ToCount(now)}};
  client.executions = ToCounts(usage.totals.results, now);
  if (!client.closed) client.latencies = usage.totals.latencies;
  return client;
}

void ApuLoad::AddReadings(const ScanResult& scan, DeviceReading& device, Readings& out) {
  const Instant now = os_.Now();
  if (status_.ok()) {
    device.engines = {{{"apu"}, Basis::kMeasured, {device_->busy.ToCount(now)}}};
    device.accounting.delay_seconds = 1;
    device.executions = ToCounts(device_->results, now);
    device.latencies = device_->latencies;
  }
  // The log has the host's pids, which in a container's pid namespace belong to other processes.
  const int sign = scan.container_pids ? -1 : 1;
  std::map<int, const FollowedProcess*> running;
  for (const FollowedProcess& process : scan.processes) {
    const int pid = sign * process.owner.pid.value_or(0);
    running[pid] = &process;
    const auto known = processes_.find(pid);
    if (known != processes_.end() && !known->second.owner.key.empty() &&
        known->second.owner.key != process.owner.key && !known->second.active) {
      processes_.erase(known);  // The pid was reused.
    }
    if (process.Holds(kApuNode)) TotalsOf(pid, now);
  }
  // Keep a process that has exited until the log has been read past its exit.
  std::erase_if(processes_, [&](const auto& entry) {
    return !running.contains(entry.first) && !entry.second.active &&
           now - entry.second.seen > 2 * interval_ + absl::Seconds(3);
  });
  for (auto& [pid, usage] : processes_) {
    const auto process = running.find(pid);
    OwnerReading& owner = usage.owner;
    if (process != running.end()) {
      owner = process->second->owner;
      usage.seen = now;
      holders_.Track(owner.key);
    } else if (owner.key.empty() || owner.key == usage.id) {
      owner = {.key = usage.id, .exited = !usage.active};
      if (pid > 0) owner.pid = pid;
    } else {
      owner.exited = true;
      owner.cpu.reset();
    }
    if (process == running.end()) out.owners.push_back(owner);
    ClientReading client =
        ToClient(usage, process != running.end() && process->second->Holds(kApuNode), now);
    client.bus_id = device.bus_id;
    if (pid < 0) client.engines.reset();
    out.clients.push_back(std::move(client));
  }
  holders_.AddOwners(scan, out);
  AddSources(device.bus_id, out);
}

void ApuLoad::AddSources(const std::string& bus_id, Readings& out) const {
  const BoardSources sources{out.sources, bus_id};
  sources.Add(
      "busy time", status_, source_->name(),
      may_trace_
          ? "The kernel needs CONFIG_MTK_APUSYS_DEBUG."
          : "The kernel needs CONFIG_MTK_APUSYS_DEBUG. Or try, as root: --intrusive=apu_ftrace");
  if (may_trace_ && !trace_status_.ok()) {
    sources.Add("trace event", trace_status_, "", "Mount tracefs. Some kernels lack this event.");
  }
  if (!status_.ok()) return;
  out.lost_events = lost_before_ + (log_ ? log_->lost() : 0) + (trace_ ? trace_->lost() : 0);
  if (source_->problem_time() > os_.Now() - kProblemShownFor) {
    out.sources.push_back(
        {.name = "command events",
         .state = SourceState::kFailing,
         .detail = source_->problem(),
         .cure = "The counters miss those commands. Try --interval=1s, or --intrusive=apu_ftrace.",
         .device = bus_id});
  }
}

}  // namespace accelstat::mediatek
