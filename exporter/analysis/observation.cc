#include "exporter/analysis/observation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "exporter/report/phrases.h"
#include "exporter/views/details.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"

namespace accelstat {
namespace {

constexpr double kFullRatio = 0.9;

// As long as the assembler keeps the counters of a process that is missing from a sample.
constexpr double kMarkKeptSeconds = 300;

// Unlike ApplicationKey(), it stays the same when the process runs another program. An app without
// a pid is known by its name and its place among those of that name.
std::string HolderKey(const Process& process, std::map<std::string, int>& namesakes) {
  const std::string key =
      process.pid ? absl::StrCat(*process.pid, ":", process.application) : ApplicationKey(process);
  return absl::StrCat(key, "#", namesakes[key]++);
}

std::string CounterOf(std::string_view owner, const EngineId& id) {
  return absl::StrCat(owner, " ", id.name, " ", id.core.value_or(-1));
}

double SumOfTotals(const std::map<std::string, CounterValue>& tallies) {
  double sum = 0;
  for (const auto& [name, tally] : tallies) sum += tally.total;
  return sum;
}

bool HasWatchedMember(const Process& app, const Snapshot& snapshot) {
  return !app.members.empty() &&
         std::any_of(snapshot.processes.begin(), snapshot.processes.end(), [&](const Process& p) {
           return p.watched && std::count(app.members.begin(), app.members.end(), p.pid) > 0;
         });
}

}  // namespace

// A counter that is new has started at 0. One falls only where recordings were joined.
double Observation::Gain(const std::string& counter, double value) {
  Mark& mark = marks_[counter];
  const double gain = started_ ? std::max(value - mark.value, 0.0) : 0;
  mark = {value, clock_};
  return gain;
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
  for (const Device& device : snapshot.devices) AddDevice(device, snapshot, step);
  std::erase_if(marks_,
                [&](const auto& mark) { return clock_ - mark.second.time > kMarkKeptSeconds; });
  started_ = true;
}

void Observation::AddCommand(const Snapshot& snapshot, Step step) {
  const double seconds = step.in_baseline ? 0 : step.seconds;
  double cpu_ratio = 0;
  bool unreadable = false;
  bool full_thread = false;
  bool one_cpu = false;
  command_.living = 0;
  std::map<std::string, int> namesakes;
  for (const Process& process : snapshot.processes) {
    if (!process.watched) continue;
    ++command_.living;
    if (command_.name.empty()) command_.name = NameOf(process);
    if (process.cpu) {
      const std::string key = HolderKey(process, namesakes);
      const CpuTime gain{Gain(key + " user", process.cpu->user_seconds),
                         Gain(key + " system", process.cpu->system_seconds)};
      const CpuTime sum = command_.cpu.value_or(CpuTime());
      if (!step.in_baseline) {
        command_.cpu = {sum.user_seconds + gain.user_seconds,
                        sum.system_seconds + gain.system_seconds};
      }
    }
    command_.peak_resident_bytes = std::max(command_.peak_resident_bytes, process.resident_bytes);
    cpu_ratio += process.cpu_ratio.value_or(0);
    unreadable = unreadable || process.unreadable;
    full_thread = full_thread || process.busiest_thread_ratio >= kFullRatio;
    one_cpu = one_cpu || (!process.busiest_thread_ratio && process.cpu_ratio >= 0.75 &&
                          process.cpu_ratio <= 1.25);
  }
  if (command_.living == 0) return;
  command_.seen = true;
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
    // This one runs from boot.
    host_.memory_stall_seconds += std::min(Gain("memory stalls", stalls->second), seconds);
  }
}

// Returns the sum of their work on the engines that run models.
Observation::Work Observation::AddHolders(const Device& device, const Snapshot& snapshot, Step step,
                                          DeviceObservation& seen) {
  const double counted = step.in_baseline ? 0 : 1;
  Work sum;
  std::optional<uint64_t> own_bytes;
  std::map<std::string, int> namesakes;
  for (const Process& process : snapshot.processes) {
    const DeviceUse* const use = FindUse(process, device.name);
    if (use == nullptr) continue;
    const std::string key = HolderKey(process, namesakes);
    const std::string counter = absl::StrCat(device.name, " ", key);
    Holder& holder = seen.holders[key];
    holder.name = NameOf(process);
    holder.pid = process.pid;
    if (has_command_) {
      holder.own = process.watched;
      holder.shared =
          !holder.own && (holder.shared || process.service || HasWatchedMember(process, snapshot));
    }
    holder.billed = holder.billed || !use->engines.empty();
    holder.held_seconds += use->attached ? counted * step.seconds : 0;
    if (process.runtime.execution_device == device.name) {
      holder.executions += counted * Gain(counter, SumOfTotals(process.runtime.executions));
    }
    Work work;
    for (const EngineUse& engine : use->engines) {
      const double gain = Gain(CounterOf(counter, engine.id), engine.busy_seconds);
      holder.engine_seconds[engine.id] += counted * gain;
      if (!engine.id.RunsModels()) continue;
      work.gain += gain;
      if (engine.busy_ratio) work.rate = work.rate.value_or(0) + *engine.busy_ratio;
    }
    holder.busy.Add(step, work.gain, work.rate);
    sum = {sum.gain + work.gain, sum.rate.value_or(0) + work.rate.value_or(0)};
    if (const std::optional<uint64_t> bytes = MainBytes(*use, device); bytes && holder.own) {
      own_bytes = own_bytes.value_or(0) + *bytes;
    }
  }
  seen.own_peak_bytes = std::max(seen.own_peak_bytes, own_bytes);
  return sum;
}

void Observation::AddPower(const Device& device, Step step, DeviceObservation& seen) {
  double awake = 0;
  for (const Awake& part : device.awake) {
    awake = std::max(awake, Gain(absl::StrCat(device.name, " awake ", part.part), part.seconds));
  }
  if (!device.awake.empty()) seen.awake.Add(step, awake, AwakeRatio(device));
  if (device.energy_joules) {
    seen.energy.Add(step, Gain(device.name + " energy", *device.energy_joules), device.power_watts);
  }
  seen.energy_stalled = seen.energy_stalled || device.energy_age_seconds > 2;
  if (device.interrupts) {
    seen.interrupts.Add(step, Gain(device.name + " interrupts", device.interrupts->total),
                        device.interrupts->rate);
  }
}

void Observation::AddDevice(const Device& device, const Snapshot& snapshot, Step step) {
  DeviceObservation& seen = devices_[device.name];
  seen.last = device;
  seen.users_hidden = seen.users_hidden || device.users_hidden;
  AddPower(device, step, seen);

  const Work billed = AddHolders(device, snapshot, step, seen);
  Work whole{.rate = 0};
  double busiest = 0;
  for (const Engine& engine : device.engines) {
    const double gain = Gain(CounterOf(device.name, engine.id), engine.busy_seconds);
    seen.engine_seconds[engine.id] += step.in_baseline ? 0 : gain;
    if (!engine.id.RunsModels()) continue;
    whole.gain += gain;
    whole.rate = whole.rate && engine.busy_ratio ? std::optional(*whole.rate + *engine.busy_ratio)
                                                 : std::nullopt;
    busiest = std::max(busiest, engine.busy_ratio.value_or(0));
  }
  if (whole.rate) *whole.rate -= billed.rate.value_or(0);
  // Some drivers name no engine until it is used.
  if (!device.engines.empty() || device.utilization_ratio) {
    seen.unbilled.Add(step, whole.gain - billed.gain, whole.rate);
  }

  std::optional<uint64_t>& peak = step.in_baseline ? seen.idle_bytes : seen.peak_bytes;
  peak = std::max(peak, MainMemory(device).used_bytes);
  if (step.in_baseline) return;
  seen.seen_seconds += step.seconds;
  seen.full_seconds += busiest >= kFullRatio ? step.seconds : 0;
  for (const auto& [reason, throttled] : device.throttled) {
    if (throttled) seen.throttled_seconds[reason] += step.seconds;
  }
}

}  // namespace accelstat
