#include "exporter/views/history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "exporter/views/summary.h"
#include "util/json_writer.h"

namespace accelstat {
namespace {

double UnixSeconds(absl::Time time) { return static_cast<double>(absl::ToUnixMillis(time)) / 1000; }

// Returns the devices whose counters may lag by so much that a mean over `span` would be wrong.
std::set<std::string> FindLateDevices(const Snapshot& snapshot, absl::Duration span) {
  constexpr double kMinSpanInDelays = 4;
  std::set<std::string> late;
  for (const Device& device : snapshot.devices) {
    if (span < absl::Seconds(kMinSpanInDelays * device.accounting.delay_seconds)) {
      late.insert(device.name);
    }
  }
  for (const Process& process : snapshot.processes) {
    for (const DeviceUse& use : process.devices) {
      if (use.attached && use.stalled) late.insert(use.device);
    }
  }
  return late;
}

}  // namespace

void History::Put(Key key, std::optional<double> value) {
  if (!value || !(std::abs(*value) < 1e30)) return;
  Series& series = series_[std::move(key)];
  if (series.values.empty()) series.values.emplace_back();
  series.values.back() = static_cast<float>(*value);
  series.last_known = points_;
}

// Returns the growth of `total` per second since the previous point, or else `rate`.
std::optional<double> History::Mean(const Key& key, std::optional<double> rate,
                                    std::optional<double> total) {
  // A counter whose rate is unknown may lack some of the work, except at its start.
  if (!total || (!rate && points_ > 1) || mean_after_ == absl::InfiniteDuration()) return rate;
  totals_[key] = *total;
  const auto previous = previous_totals_.find(key);
  if (since_previous_ < mean_after_ || previous == previous_totals_.end() ||
      *total < previous->second) {
    return rate;
  }
  return (*total - previous->second) / absl::ToDoubleSeconds(since_previous_);
}

void History::PutLoad(const Key& key, const Load& load, bool counts_are_late) {
  const std::optional<double> mean =
      Mean(key, load.ratio, counts_are_late ? std::nullopt : load.seconds);
  Put(key, std::min(mean, std::optional(1.0)));
}

void History::AddDevice(const Device& device, bool counts_are_late) {
  const std::string& name = device.name;
  std::optional<double> awake;
  for (const Awake& part : device.awake) {
    awake = std::max(awake, Mean({"", name, "awake", part.part}, part.ratio, part.seconds));
  }
  for (const Load& load : LoadsOf(device)) {
    if (load.awake) {
      Put({"", name, "awake", load.label}, std::min(awake, std::optional(1.0)));
    } else {
      PutLoad({"", name, "load", load.label}, load, counts_are_late);
    }
  }
  Put({"", name, "memory"}, MainMemory(device).used_bytes);
  const Key power{"", name, "power"};
  Put(power,
      Mean(power, device.power_watts, counts_are_late ? std::nullopt : device.energy_joules));
  Put({"", name, "clock"}, MainHertz(device));
  Put({"", name, "temperature"}, Highest(device.temperatures_celsius));
  if (const Key key{"", name, "interrupts"}; device.interrupts) {
    Put(key, Mean(key, device.interrupts->rate, device.interrupts->total));
  }
}

void History::AddApplication(const Process& process, const Snapshot& snapshot,
                             const std::set<std::string>& late_devices) {
  const std::string key = ApplicationKey(process);
  for (const DeviceUse& use : process.devices) {
    const Device* const device = FindDevice(snapshot, use.device);
    if (device == nullptr) continue;
    for (const Load& load : LoadsOf(*device, use)) {
      PutLoad({key, use.device, "load", load.label}, load, late_devices.contains(use.device));
    }
    Put({key, use.device, "memory"}, MainBytes(use, *device));
  }
  if (const std::optional<CpuShare> cpu = CpuShareOf(process, snapshot)) {
    const auto put_share = [&](const char* part, double share, double cpu_seconds) {
      const int cpus = snapshot.host && process.cpu ? snapshot.host->cpus.value_or(0) : 0;
      const Key series{key, "", "cpu", part};
      Put(series, Mean(series, share, cpus > 0 ? std::optional(cpu_seconds / cpus) : std::nullopt));
    };
    put_share("total", cpu->user + cpu->system, TotalSeconds(process.cpu));
    if (process.cpu_system_ratio || process.cpu_share) {
      put_share("system", cpu->system, process.cpu.value_or(CpuTime()).system_seconds);
    }
  }
  Put({key, "", "dram"}, process.resident_bytes);
}

void History::Add(const Snapshot& snapshot) {
  if (points_ == 0) started_ = snapshot.time;
  since_previous_ = times_.empty() ? absl::ZeroDuration() : snapshot.time - times_.back();
  previous_totals_ = std::exchange(totals_, {});
  while (!times_.empty() && times_.back() >= snapshot.time) {
    times_.pop_back();
    for (auto& [key, series] : series_) {
      if (!series.values.empty()) series.values.pop_back();
    }
  }
  ++points_;
  times_.push_back(snapshot.time);
  if (times_.size() > max_points_) times_.pop_front();
  for (auto& [key, series] : series_) {
    series.values.push_back(NAN);
    while (series.values.size() > times_.size()) series.values.pop_front();
  }
  const std::set<std::string> late =
      FindLateDevices(snapshot, points_ == 1 ? absl::InfiniteDuration() : since_previous_);
  for (const Device& device : snapshot.devices) AddDevice(device, late.contains(device.name));
  std::set<std::string> applications = {""};
  for (const Process& process : snapshot.processes) {
    applications.insert(ApplicationKey(process));
    AddApplication(process, snapshot, late);
  }
  if (const std::optional<Host>& host = snapshot.host) {
    Put({"", "", "cpu", "total"}, host->cpu_busy_ratio);
    Put({"", "", "cpu", "system"}, host->cpu_system_ratio);
    Put({"", "", "dram"}, UsedBytes(*host));
    Put({"", "", "dram_traffic"}, SumOfRates(host->dram_transferred_bytes));
  }
  std::erase_if(series_, [&](const auto& entry) {
    return points_ - entry.second.last_known >= times_.size() ||
           !applications.contains(entry.first.application);
  });
}

void History::ForgetUpTo(absl::Time time) {
  while (times_.size() > 1 && times_[1] <= time) times_.pop_front();
}

const History::Values* History::Find(const Key& key) const {
  const auto series = series_.find(key);
  return series == series_.end() ? nullptr : &series->second.values;
}

std::string History::ToJson(double after, absl::Duration interval,
                            absl::Duration longest_gap) const {
  size_t count = 0;
  while (count < times_.size() && UnixSeconds(times_[times_.size() - 1 - count]) > after) ++count;
  std::string json = absl::StrFormat(
      R"({"started":%.3f,"interval_seconds":%g,"longest_gap_seconds":%g,"times":[)",
      UnixSeconds(started_), absl::ToDoubleSeconds(interval), absl::ToDoubleSeconds(longest_gap));
  const auto separate = [&] { json += json.back() == '[' ? "" : ","; };
  for (size_t left = count; left > 0; --left) {
    separate();
    absl::StrAppendFormat(&json, "%.3f", UnixSeconds(times_[times_.size() - left]));
  }
  json += R"(],"series":[)";
  for (const auto& [key, series] : series_) {
    separate();
    absl::StrAppendFormat(&json,
                          R"({"application":%s,"device":%s,"metric":%s,"part":%s,"values":[)",
                          JsonWriter::Write(key.application), JsonWriter::Write(key.device),
                          JsonWriter::Write(key.metric), JsonWriter::Write(key.part));
    for (size_t left = count; left > 0; --left) {
      separate();
      const float value =
          left <= series.values.size() ? series.values[series.values.size() - left] : NAN;
      json += std::isnan(value) ? "null" : absl::StrFormat("%.5g", value);
    }
    json += "]}";
  }
  json += "]}\n";
  return json;
}

}  // namespace accelstat
