#include "metrics/runtime_use.h"

#include <algorithm>
#include <set>

namespace accelstat {
namespace {

using CounterValues = std::map<std::string, CounterValue>;

void AddCounterValues(const CounterValues& more, CounterValues& sum) {
  for (const auto& [name, tally] : more) {
    sum[name].total += tally.total;
    if (tally.rate) sum[name].rate = sum[name].rate.value_or(0) + *tally.rate;
  }
}

// Percentiles cannot be added, so the highest is kept.
void AddExecutions(const RuntimeUse& more, const std::string& device, RuntimeUse& sum) {
  if (!more.executions.empty()) sum.execution_device = device;
  AddCounterValues(more.executions, sum.executions);
  AddCounterValues(more.execution_errors, sum.execution_errors);
  for (const Latency& latency : more.latencies) {
    const auto same =
        std::find_if(sum.latencies.begin(), sum.latencies.end(), [&](const Latency& other) {
          return other.scope == latency.scope && other.percentile == latency.percentile;
        });
    if (same == sum.latencies.end()) {
      sum.latencies.push_back(latency);
    } else {
      same->seconds = std::max(same->seconds, latency.seconds);
    }
  }
}

}  // namespace

int CountModels(const std::vector<Model>& models) {
  std::set<std::pair<std::optional<int64_t>, std::string_view>> distinct;
  for (const Model& model : models) distinct.emplace(model.id, model.name);
  return static_cast<int>(distinct.size());
}

void KeepOnlyCounters(RuntimeUse& use) {
  use = {std::move(use.executions), std::move(use.execution_errors),
         std::move(use.execution_device)};
  for (CounterValues* tallies : {&use.executions, &use.execution_errors}) {
    for (auto& [name, tally] : *tallies) tally.rate.reset();
  }
}

void AddToProcess(const RuntimeUse& more, const std::string& device, RuntimeUse& sum) {
  AddExecutions(more, device, sum);
  for (const MemoryCategory& part : more.memory_categories) {
    sum.memory_categories.emplace_back(part).device = device;
  }
  for (const Model& model : more.models) sum.models.emplace_back(model).device = device;
}

void AddToGroup(const RuntimeUse& more, const std::string& device, RuntimeUse& sum) {
  AddExecutions(more, device, sum);
  std::vector<MemoryCategory>& parts = sum.memory_categories;
  for (const MemoryCategory& part : more.memory_categories) {
    auto same = std::find_if(parts.begin(), parts.end(), [&](const MemoryCategory& other) {
      return other.location == part.location && other.category == part.category;
    });
    if (same == parts.end()) same = parts.insert(same, {part.location, part.category});
    same->bytes += part.bytes;
  }
}

}  // namespace accelstat
