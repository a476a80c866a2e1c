#include "metrics/host_tracker.h"

#include <algorithm>

#include "metrics/merge.h"
#include "util/text.h"

namespace accelstat {
namespace {

std::optional<CounterValue> Advance(CounterSum& sum, const std::vector<Count>& counts,
                                    const Timing& timing) {
  if (counts.empty()) return std::nullopt;
  sum.Advance(counts, timing);
  return CounterValue{sum.total(), sum.rate()};
}

}  // namespace

Host HostTracker::Update(const HostReading& reading, const Timing& timing) {
  Host host = reading.gauges;
  CopyGauges(reading.gauges, host);
  host.hostname = CleanText(host.hostname);
  host.os = CleanText(host.os);
  host.model = CleanText(host.model);

  double busy = 0;
  double user = 0;
  double all = 0;
  bool rates_known = true;
  for (const auto& [mode, counts] : reading.cpu_time) {
    CounterFromSource& counter = cpu_time_[mode];
    host.cpu_seconds[mode] = counter.Advance(counts, timing);
    const std::optional<double> rate = counter.rate();
    rates_known = rates_known && rate;
    all += rate.value_or(0);
    if (mode != "idle" && mode != "iowait") busy += rate.value_or(0);
    if (mode == "user" || mode == "nice") user += rate.value_or(0);
  }
  if (rates_known && all > 0) {
    host.cpu_busy_ratio = busy / all;
    host.cpu_system_ratio = std::max(busy - user, 0.0) / all;
  }

  for (const auto& [resource, counts] : reading.pressure) {
    host.pressure_seconds[resource] = pressure_[resource].Advance(counts, timing);
  }
  for (const auto& [direction, counts] : reading.dram_traffic) {
    if (const std::optional<CounterValue> tally =
            Advance(dram_traffic_[direction], counts, timing)) {
      host.dram_transferred_bytes[direction] = *tally;
    }
  }
  host.cpu_energy_joules = Advance(cpu_energy_, reading.cpu_energy, timing);
  host.dram_energy_joules = Advance(dram_energy_, reading.dram_energy, timing);
  host.package_energy_joules = Advance(package_energy_, reading.package_energy, timing);
  return host;
}

}  // namespace accelstat
