#include "platform/probes/neuron/monitor_totals.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace accelstat::neuron {
namespace {

constexpr double kShortestRatePeriod = 0.1;

template <typename Key>
void AddToSum(Sums<Key>& sums, const Key& key, double amount, std::optional<double> period,
              Instant now) {
  Summed& sum = sums.try_emplace(key, Summed{.since = now}).first->second;
  sum.total += amount;
  if (period) sum.rate = amount / *period;
}

void AddToSums(Sums<std::string>& sums, const NumberMap& amounts, std::optional<double> period,
               Instant now) {
  for (const auto& [key, amount] : amounts) {
    if (sums.size() < kMaxNumbers || sums.contains(key)) AddToSum(sums, key, amount, period, now);
  }
}

template <typename... AllSums>
void ClearRates(AllSums&... all) {
  (std::for_each(all.begin(), all.end(), [](auto& entry) { entry.second.rate.reset(); }), ...);
}

}  // namespace

size_t MonitorTotals::ApplicationsWithCounters() const {
  return std::count_if(line->applications.begin(), line->applications.end(),
                       [](const Application& app) { return app.counters; });
}

bool MonitorTotals::HasLoad() const {
  return line->applications.empty() ? !line->CannotOpenDevices() : ApplicationsWithCounters() > 0;
}

void MonitorTotals::AddApplication(const Application& app, Instant now,
                                   ApplicationTotals& totals) const {
  const auto for_rate = [&](double period) {
    return has_rates ? std::optional(period) : std::nullopt;
  };
  if (app.counters) {
    for (auto& [core, sum] : totals.busy_seconds)
      sum.rate = has_rates ? std::optional(0.0) : std::nullopt;
    for (const auto& [number, core] : app.counters->cores) {
      if (core.percent == 0) continue;
      const double seconds = std::min(core.percent / 100, 1.0) * app.counters->period;
      AddToSum(totals.busy_seconds, number, seconds, for_rate(app.counters->period), now);
    }
  }
  if (app.executions) {
    AddToSums(totals.results, app.executions->results, for_rate(app.executions->period), now);
    AddToSums(totals.errors, app.executions->errors, for_rate(app.executions->period), now);
  }
  if (!app.cpu) return;
  for (const std::string mode : {"user", "system"}) {
    AddToSum(totals.machine_seconds, mode, app.cpu->percent.at(mode) / 100 * app.cpu->period,
             for_rate(app.cpu->period), now);
  }
}

// Sums over applications: each lists every core, with 0 for the cores that it does not use.
void MonitorTotals::AddCores(Instant now) {
  struct Work {
    double ratio = 0;
    double seconds = 0;
    std::optional<double> flops_per_second;
    double flops = 0;
  };
  std::map<int, Work> cores;
  for (const auto& [number, sum] : busy_seconds) cores[number];
  for (const Application& app : line->applications) {
    if (!app.counters) continue;
    for (const auto& [number, core] : app.counters->cores) {
      Work& work = cores[number];
      work.ratio += core.percent / 100;
      work.seconds += core.percent / 100 * app.counters->period;
      if (!core.flops_per_second) continue;
      work.flops_per_second = work.flops_per_second.value_or(0) + *core.flops_per_second;
      work.flops += *core.flops_per_second * app.counters->period;
    }
  }
  for (const auto& [number, work] : cores) {
    AddToSum(busy_seconds, number, std::min(work.seconds, line->period), std::nullopt, now);
    if (has_rates) busy_seconds[number].rate = std::min(work.ratio, 1.0);
    if (!work.flops_per_second && !flops.contains(number)) continue;
    AddToSum(flops, number, work.flops, std::nullopt, now);
    if (has_rates) flops[number].rate = work.flops_per_second.value_or(0);
  }
}

void MonitorTotals::Add(MonitorLine next, bool first_of_run, Instant now, absl::Duration linger) {
  // A single line that comes late does not make the period longer.
  steady_period = has_rates ? std::min(line->period, next.period) : next.period;
  line = std::make_shared<const MonitorLine>(std::move(next));
  has_rates = !first_of_run || line->period >= kShortestRatePeriod;
  if (line->hardware) hardware = line->hardware;
  if (line->system_cpu && line->system_cpu->cpus > 0) cpus = line->system_cpu->cpus;
  if (const auto type = line->instance.find("instance_type");
      type != line->instance.end() && !type->second.empty()) {
    instance_type = type->second;
  }

  for (auto& [key, totals] : applications) {
    totals.latest = nullptr;
    ClearRates(totals.busy_seconds, totals.results, totals.errors, totals.machine_seconds);
  }
  for (const Application& app : line->applications) {
    std::string key =
        absl::StrCat(app.pid, "\n", app.tag, "\n", app.address, "\n", app.index.value_or(-1));
    while (applications.contains(key) && applications[key].latest != nullptr) key += "\n";
    const auto [entry, is_new] = applications.try_emplace(key);
    ApplicationTotals& totals = entry->second;
    if (is_new) totals = {++last_serial_, {app.pid, app.tag, app.address, app.index}};
    totals.latest = &app;
    totals.seen = now;
    AddApplication(app, now, totals);
  }
  std::erase_if(applications, [&](const auto& entry) { return now - entry.second.seen > linger; });

  ClearRates(busy_seconds, flops);
  AddCores(now);
  for (const auto& [device, counts] : line->ecc) AddToSums(ecc[device], counts, std::nullopt, now);
}

Count ToCount(const Summed& sum, Instant now, double factor) {
  Summed scaled{.total = sum.total * factor, .since = sum.since};
  if (sum.rate) scaled.rate = *sum.rate * factor;
  return {.time = now, .id = "monitor", .summed = scaled};
}

}  // namespace accelstat::neuron
