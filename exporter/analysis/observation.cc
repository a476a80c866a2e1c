#include "exporter/analysis/observation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/report/phrases.h"
#include "exporter/views/details.h"
#include "exporter/views/explanations.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

constexpr double kFullRatio = 0.9;

// Matches how long the assembler keeps the counters of a process that is missing from a sample.
constexpr double kCounterTtlSeconds = 300;

// Returns a key that, unlike ApplicationKey(), survives exec. An app without a pid is identified by
// its name and its position among the apps with that name.
std::string HolderKey(const Process& process, std::map<std::string, int>& key_counts) {
  const std::string key =
      process.pid ? absl::StrCat(*process.pid, ":", process.application) : ApplicationKey(process);
  return absl::StrCat(key, "#", key_counts[key]++);
}

std::string EngineCounterKey(std::string_view owner, const EngineId& id) {
  return absl::StrCat(owner, " ", id.name, " ", id.core.value_or(-1));
}

double SumOfTotals(const std::map<std::string, CounterValue>& counters) {
  double sum = 0;
  for (const auto& [name, counter] : counters) sum += counter.total;
  return sum;
}

bool HasWatchedMember(const Process& app, const Snapshot& snapshot) {
  return !app.members.empty() &&
         std::any_of(snapshot.processes.begin(), snapshot.processes.end(), [&](const Process& p) {
           return p.watched && std::count(app.members.begin(), app.members.end(), p.pid) > 0;
         });
}

void AddAttachment(const DeviceUse& use, bool moved, Step step, Holder& holder) {
  holder.has_busy_time = holder.has_busy_time || !use.engines.empty();
  if (!use.attached) return;
  holder.held_in_baseline = holder.held_in_baseline || step.in_baseline;
  if (step.in_baseline) return;
  holder.held_seconds += step.seconds;
  holder.untimed_seconds += use.timed ? 0 : step.seconds;
  holder.uncounted = holder.uncounted || use.uncounted;
  // The count and the awake time are not read at once, so one sample cannot end a stall.
  const bool was_stalled = std::exchange(holder.was_stalled, use.stalled);
  // A count that is not read again before the command exits is lost, as a stalled one is.
  const bool stalled = !moved && (use.stalled || was_stalled || (use.unread && holder.own));
  holder.stalled_seconds = stalled ? holder.stalled_seconds + step.seconds : 0;
}

}  // namespace

// Returns the increase since the last call. A new counter is assumed to have started at 0. Counters
// decrease only where recordings were concatenated.
double Observation::Delta(const std::string& counter, double value) {
  if (whole_ != nullptr) return whole_->last_values_.at(counter).delta;
  LastValue& last = last_values_[counter];
  const double delta = started_ ? std::max(value - last.value, 0.0) : 0;
  last = {value, clock_, delta};
  return delta;
}

void Observation::Add(const Snapshot& snapshot, Step step) {
  if (!started_) step.seconds = 0;
  clock_ += step.seconds;
  if (!step.in_baseline) {
    seconds_ += step.seconds;
    longest_step_ = std::max(longest_step_, step.seconds);
  }
  if (has_command_) AddCommand(snapshot, step);
  AddHost(snapshot, step);
  for (const Device& device : snapshot.devices) {
    if (RunsModels(device)) AddDevice(device, snapshot, step);
  }
  std::erase_if(last_values_,
                [&](const auto& last) { return clock_ - last.second.time > kCounterTtlSeconds; });
  started_ = true;
}

Observation Observation::PartFor(const std::string& device) const {
  Observation part(has_command_);
  for (const DeviceObservation& seen : devices_) {
    if (seen.last.name == device) part.devices_.push_back(seen);
  }
  return part;
}

void Observation::AddStepOf(const Observation& whole, const Device& device,
                            const Snapshot& snapshot, Step step, double max_busy_seconds) {
  whole_ = &whole;
  seconds_ = std::max(seconds_, max_busy_seconds);
  AddDevice(device, snapshot, step);
  whole_ = nullptr;
  // A flaw that showed in a step that was left out may still be there.
  DeviceObservation& part = devices_.front();
  for (const DeviceObservation& seen : whole.devices_) {
    if (seen.last.name != device.name) continue;
    part.users_hidden = seen.users_hidden;
    part.busy_missed_work = seen.busy_missed_work;
  }
}

void Observation::AddCommand(const Snapshot& snapshot, Step step) {
  const double seconds = step.in_baseline ? 0 : step.seconds;
  double cpu_ratio = 0;
  std::optional<uint64_t> resident_bytes;
  bool unreadable = false;
  bool full_thread = false;
  bool one_cpu = false;
  command_.running = 0;
  std::map<std::string, int> key_counts;
  for (const Process& process : snapshot.processes) {
    if (!process.watched) continue;
    ++command_.running;
    if (command_.name.empty()) command_.name = NameOf(process);
    if (process.cpu) {
      const std::string key = HolderKey(process, key_counts);
      const CpuTime delta{Delta(key + " user", process.cpu->user_seconds),
                          Delta(key + " system", process.cpu->system_seconds)};
      const CpuTime sum = command_.cpu.value_or(CpuTime());
      if (!step.in_baseline) {
        command_.cpu = {sum.user_seconds + delta.user_seconds,
                        sum.system_seconds + delta.system_seconds};
      }
    }
    command_.peak_resident_bytes = std::max(command_.peak_resident_bytes, process.resident_bytes);
    if (process.resident_bytes)
      resident_bytes = resident_bytes.value_or(0) + *process.resident_bytes;
    cpu_ratio += process.cpu_ratio.value_or(0);
    unreadable = unreadable || process.unreadable;
    full_thread = full_thread || process.busiest_thread_ratio >= kFullRatio;
    one_cpu = one_cpu || (!process.busiest_thread_ratio && process.cpu_ratio >= 0.75 &&
                          process.cpu_ratio <= 1.25);
  }
  if (command_.running == 0) return;
  command_.seen = true;
  command_.peak_total_resident_bytes = std::max(command_.peak_total_resident_bytes, resident_bytes);
  command_.last_cpu_ratio = cpu_ratio;
  command_.unreadable_seconds += unreadable ? seconds : 0;
  command_.full_thread_seconds += full_thread ? seconds : 0;
  command_.one_cpu_seconds += one_cpu ? seconds : 0;
}

void Observation::AddHost(const Snapshot& snapshot, Step step) {
  const double seconds = step.in_baseline ? 0 : step.seconds;
  for (const ProbeState& probe : snapshot.probes) {
    const bool failing = std::any_of(probe.sources.begin(), probe.sources.end(), [](const auto& s) {
      return s.state == SourceState::kFailing && s.device.empty();
    });
    if (seconds > 0 && probe.name != "host" && (!probe.up || failing)) {
      host_.failing_probes.insert(probe.name);
      host_.probe_was_down = host_.probe_was_down || !probe.up;
    }
  }
  if (!snapshot.host) return;
  const Host& host = *snapshot.host;
  const bool short_of_memory =
      host.memory_pressure_level > 1 ||
      (host.memory_available_bytes &&
       host.memory_available_bytes < host.memory_total_bytes.value_or(0) / 20);
  host_.full_seconds += host.cpu_busy_ratio >= kFullRatio ? seconds : 0;
  host_.hot_seconds += host.thermal_pressure > 0 ? seconds : 0;
  host_.short_of_memory_seconds += short_of_memory ? seconds : 0;
  if (const auto stalls = host.pressure_seconds.find("memory");
      stalls != host.pressure_seconds.end()) {
    // This counter starts at boot.
    host_.memory_stall_seconds += std::min(Delta("memory stalls", stalls->second), seconds);
  }
}

Observation::Work Observation::AddHolder(const Process& process, const DeviceUse& use,
                                         const std::string& key, Step step, Holder& holder) {
  const double counted = step.in_baseline ? 0 : 1;
  const std::string counter = absl::StrCat(use.device, " ", key);
  if (process.runtime.execution_device == use.device) {
    holder.executions += counted * Delta(counter, SumOfTotals(process.runtime.executions));
  }
  if (process.cpu) {
    holder.cpu.Add(step, Delta(counter + " cpu", TotalSeconds(process.cpu)), process.cpu_ratio);
  }
  Work work;
  for (const EngineUse& engine : use.engines) {
    const double delta = Delta(EngineCounterKey(counter, engine.id), engine.busy_seconds);
    // A late step can hold work from before the run.
    double& seconds = holder.engine_seconds[engine.id];
    seconds += counted * std::min(delta, seconds_ - seconds);
    work.all_engines_delta += delta;
    work.all_engines_rate += engine.busy_ratio.value_or(0);
    if (!engine.id.RunsModels()) continue;
    work.delta += delta;
    if (engine.busy_ratio) work.rate = work.rate.value_or(0) + *engine.busy_ratio;
  }
  holder.busy.Add(step, work.delta, work.rate);
  AddAttachment(use, /*moved=*/work.delta > 0, step, holder);
  return work;
}

// Returns the holders' total work.
Observation::Work Observation::AddHolders(const Device& device, const Snapshot& snapshot, Step step,
                                          DeviceObservation& seen) {
  Work sum;
  std::optional<uint64_t> own_bytes;
  std::map<std::string, int> key_counts;
  for (const std::vector<Process>* processes : {&snapshot.processes, &snapshot.exited}) {
    for (const Process& process : *processes) {
      const DeviceUse* const use = FindUse(process, device.name);
      if (use == nullptr) continue;
      const std::string key = HolderKey(process, key_counts);
      Holder& holder = seen.holders[key];
      holder.name = NameOf(process);
      holder.pid = process.pid;
      if (has_command_) {
        holder.own = holder.own || process.watched;
        holder.shared = !holder.own &&
                        (holder.shared || process.service || HasWatchedMember(process, snapshot));
      }
      const Work work = AddHolder(process, *use, key, step, holder);
      sum = {sum.delta + work.delta, sum.rate.value_or(0) + work.rate.value_or(0),
             sum.all_engines_delta + work.all_engines_delta,
             sum.all_engines_rate + work.all_engines_rate};
      if (const std::optional<uint64_t> bytes = MainBytes(*use, device); bytes && holder.own) {
        own_bytes = own_bytes.value_or(0) + *bytes;
      }
    }
  }
  seen.own_peak_bytes = std::max(seen.own_peak_bytes, own_bytes);
  seen.counted.Add(step, sum.all_engines_delta, sum.all_engines_rate);
  return sum;
}

void Observation::AddPower(const Device& device, Step step, DeviceObservation& seen) {
  std::optional<double> awake;
  for (const Awake& part : device.awake) {
    if (!RunsModels(part, device)) continue;
    const double delta = Delta(absl::StrCat(device.name, " awake ", part.part), part.seconds);
    awake = std::max(awake.value_or(0), delta);
  }
  if (awake) seen.awake.Add(step, *awake, ModelAwakeRatio(device));
  if (device.energy_joules) {
    seen.energy.Add(step, Delta(device.name + " energy", *device.energy_joules),
                    device.power_watts);
  }
  seen.energy_stalled = seen.energy_stalled || IsEnergyStalled(device);
  if (device.interrupts) {
    seen.interrupts.Add(step, Delta(device.name + " interrupts", device.interrupts->total),
                        device.interrupts->rate);
  }
}

void Observation::AddDevice(const Device& device, const Snapshot& snapshot, Step step) {
  const auto known = std::find_if(devices_.begin(), devices_.end(),
                                  [&](const auto& d) { return d.last.name == device.name; });
  DeviceObservation& seen = known != devices_.end() ? *known : devices_.emplace_back();
  seen.last = device;
  seen.users_hidden = seen.users_hidden || device.accounting.users_hidden;
  seen.busy_missed_work = seen.busy_missed_work || device.accounting.busy_misses_work;
  seen.sources = SourcesOf(device, snapshot);
  AddPower(device, step, seen);

  const Work attributed = AddHolders(device, snapshot, step, seen);
  Work total{.rate = 0};
  double busiest = 0;
  for (const Engine& engine : device.engines) {
    const double delta = Delta(EngineCounterKey(device.name, engine.id), engine.busy_seconds);
    double& seconds = seen.engine_seconds[engine.id];
    seconds += step.in_baseline ? 0 : std::min(delta, seconds_ - seconds);
    if (engine.id.RunsModels()) busiest = std::max(busiest, engine.busy_ratio.value_or(0));
    if (!AddsToModelTime(engine.id, device)) continue;
    total.delta += delta;
    total.rate = total.rate && engine.busy_ratio ? std::optional(*total.rate + *engine.busy_ratio)
                                                 : std::nullopt;
  }
  if (total.rate) *total.rate -= attributed.rate.value_or(0);
  if (HasOwnBusyTime(device))
    seen.unattributed.Add(step, total.delta - attributed.delta, total.rate);

  std::optional<uint64_t>& peak = step.in_baseline ? seen.idle_bytes : seen.peak_bytes;
  peak = std::max(peak, MainMemory(device).used_bytes);
  if (step.in_baseline) return;
  seen.seen_seconds += step.seconds;
  seen.incomplete_seconds += IsLoadIncomplete(device) ? step.seconds : 0;
  seen.full_seconds += busiest >= kFullRatio ? step.seconds : 0;
  for (const auto& [unit, ratio] : device.activity_ratios) {
    seen.activity[unit].seconds += ratio * step.seconds;
    seen.activity[unit].busy_seconds += busiest * step.seconds;
  }
  for (const auto& [reason, throttled] : device.throttled) {
    if (throttled) seen.throttled_seconds[reason] += step.seconds;
  }
}

}  // namespace accelstat
