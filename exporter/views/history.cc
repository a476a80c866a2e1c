#include "exporter/views/history.h"

#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"
#include "util/json_writer.h"

namespace accelstat {
namespace {

double UnixSeconds(absl::Time time) { return static_cast<double>(absl::ToUnixMillis(time)) / 1000; }

}  // namespace

void History::Put(Key key, std::optional<double> value) {
  if (!value || !(std::abs(*value) < 1e30)) return;
  Series& series = series_[std::move(key)];
  if (series.values.empty()) series.values.emplace_back();
  series.values.back() = static_cast<float>(*value);
  series.last_known = points_;
}

void History::AddDevice(const Device& device) {
  const std::string& name = device.name;
  for (const Load& load : LoadsOf(device)) {
    Put({"", name, load.awake ? "awake" : "load", load.label}, load.ratio);
  }
  Put({"", name, "memory"}, MainMemory(device).used_bytes);
  Put({"", name, "power"}, device.power_watts);
  Put({"", name, "clock"}, MainHertz(device));
  Put({"", name, "temperature"}, Highest(device.temperatures_celsius));
  if (device.interrupts) Put({"", name, "interrupts"}, device.interrupts->rate);
}

void History::AddApplication(const Process& process, const Snapshot& snapshot) {
  const std::string key = ApplicationKey(process);
  for (const DeviceUse& use : process.devices) {
    const Device* const device = FindDevice(snapshot, use.device);
    if (device == nullptr) continue;
    for (const Load& load : LoadsOf(*device, use))
      Put({key, use.device, "load", load.label}, load.ratio);
    Put({key, use.device, "memory"}, MainBytes(use, *device));
  }
  if (const std::optional<CpuShare> cpu = CpuShareOf(process, snapshot)) {
    Put({key, "", "cpu", "total"}, cpu->user + cpu->system);
    Put({key, "", "cpu", "system"},
        process.cpu_system_ratio || process.cpu_share ? std::optional(cpu->system) : std::nullopt);
  }
  Put({key, "", "dram"}, process.resident_bytes);
}

void History::Add(const Snapshot& snapshot) {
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
  for (const Device& device : snapshot.devices) AddDevice(device);
  std::set<std::string> applications = {""};
  for (const Process& process : snapshot.processes) {
    applications.insert(ApplicationKey(process));
    AddApplication(process, snapshot);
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
  std::string json =
      absl::StrFormat(R"({"interval_seconds":%g,"longest_gap_seconds":%g,"times":[)",
                      absl::ToDoubleSeconds(interval), absl::ToDoubleSeconds(longest_gap));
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
