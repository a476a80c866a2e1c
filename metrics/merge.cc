#include "metrics/merge.h"

#include <algorithm>

#include "metrics/catalog.h"
#include "util/text.h"

namespace accelstat {
namespace {

template <typename Value>
void FillOne(Value& value, const Value& fallback) {
  if (value.empty()) value = fallback;
}

template <typename Value>
void FillOne(std::optional<Value>& value, const std::optional<Value>& fallback) {
  if (!value) value = fallback;
}

template <typename Struct, typename... Values>
void Fill(Struct& best, const Struct& other, Values Struct::*... fields) {
  (FillOne(best.*fields, other.*fields), ...);
}

template <typename Struct>
void FillGauges(Struct& best, const Struct& other) {
  ForEachGauge<Struct>(
      [&](const MetricInfo&, auto member) { FillOne(best.*member, other.*member); });
}

template <typename Struct>
void CopyClean(const Struct& from, Struct& to) {
  ForEachGauge<Struct>([&](const MetricInfo&, auto member) {
    if constexpr (requires { (from.*member).begin(); }) {
      to.*member = CleanKeys(from.*member);
    } else {
      to.*member = from.*member;
    }
  });
}

// A flaw that any probe declares is kept.
void MergeAccounting(Accounting& best, const Accounting& other) {
  using A = Accounting;
  Fill(best, other, &A::uncounted_work, &A::total_engine, &A::media_parts);
  for (const auto flaw : {&A::users_hidden, &A::omits_running_work, &A::busy_misses_work,
                          &A::awake_misses_work, &A::holding_raises_power}) {
    best.*flaw = best.*flaw || other.*flaw;
  }
  for (const auto amount :
       {&A::delay_seconds, &A::sampling_seconds, &A::wake_seconds, &A::awake_noise_ratio}) {
    best.*amount = std::max(best.*amount, other.*amount);
  }
}

// Counts an aggregate's members, as the number of values that it can be initialised with.
struct AnyValue {
  template <typename Value>
  requires std::is_class_v<Value>
  operator Value() const {  // NOLINT(google-explicit-constructor): stands for any member.
    return {};
  }
};
template <typename Struct, typename... Values>
constexpr size_t CountMembers() {
  if constexpr (requires { Struct{Values()..., AnyValue()}; }) {
    return CountMembers<Struct, Values..., AnyValue>();
  }
  return sizeof...(Values);
}

template <typename Struct>
constexpr bool CatalogHasEveryMember() {
  size_t rows = 0;
  ForEachGauge<Struct>([&](const MetricInfo&, auto) { ++rows; });
  return rows == CountMembers<Struct>();
}
static_assert(CatalogHasEveryMember<DeviceGauges>() && CatalogHasEveryMember<HostGauges>(),
              "Each member of the structs in gauges.h needs one row in catalog.h.");

}  // namespace

void CopyGauges(const DeviceGauges& from, DeviceGauges& to) { CopyClean(from, to); }
void CopyGauges(const HostGauges& from, HostGauges& to) { CopyClean(from, to); }

Memory& MemoryAt(std::vector<Memory>& memory, Location location) {
  const auto found = std::find_if(memory.begin(), memory.end(),
                                  [&](const Memory& item) { return item.location == location; });
  return found != memory.end() ? *found : memory.emplace_back(Memory{.location = location});
}

void Merge(DeviceReading& best, const DeviceReading& other) {
  using D = DeviceReading;
  FillGauges<DeviceGauges>(best, other);
  Fill(best, other, &D::hardware_id, &D::vendor, &D::model, &D::driver, &D::awake, &D::energy,
       &D::clocks, &D::hardware_errors, &D::transferred_bytes, &D::executions, &D::latencies,
       &D::interrupts);
  MergeAccounting(best.accounting, other.accounting);
  best.numbered_last = best.numbered_last && other.numbered_last;
  best.idle_without_clients = best.idle_without_clients || other.idle_without_clients;
  best.clients_incomplete = best.clients_incomplete || other.clients_incomplete;
  for (const EngineReading& engine : other.engines) {
    const auto known = FindEngine(best.engines, engine.id);
    if (known == best.engines.end()) {
      best.engines.push_back(engine);
    } else if (known->busy.empty()) {
      *known = engine;
    }
  }
  for (const Memory& memory : other.memory) {
    Memory& known = MemoryAt(best.memory, memory.location);
    if (!known.total_bytes) known.total_bytes = memory.total_bytes;
    if (!known.used_bytes) {
      known.used_bytes = memory.used_bytes;
      known.basis = memory.basis;
    }
  }
}

// Only the values that a chip's probe can know are merged.
void Merge(HostReading& best, const HostReading& other) {
  FillGauges<HostGauges>(best.gauges, other.gauges);
  FillOne(best.gauges.model, other.gauges.model);
  Fill(best, other, &HostReading::cpu_energy, &HostReading::dram_energy,
       &HostReading::package_energy, &HostReading::dram_traffic);
}

}  // namespace accelstat
