#include "absl/strings/str_cat.h"
#include "exporter/views/details.h"
#include "exporter/views/loads.h"
#include "exporter/views/summary.h"
#include "exporter/views/top/panels.h"
#include "exporter/views/units.h"

namespace accelstat::top {
namespace {

Gauge CpuGauge(std::string label, std::optional<CpuShare> share, bool split,
               const History::Values* history) {
  Gauge gauge{.label = std::move(label), .figure = "-", .values = history, .hue = Hue::kUser};
  if (!share) return gauge;
  gauge.figure = split ? absl::StrCat(Percent(share->user), "+", Percent(share->system), " sys")
                       : Percent(share->user);
  gauge.ratio = share->user;
  gauge.stacked = share->system;
  return gauge;
}

Gauge ApplicationsGauge(const View& view) {
  std::optional<CpuShare> sum;
  bool split = true;
  for (const Process* process : view.ChosenProcesses()) {
    const std::optional<CpuShare> share = CpuShareOf(*process, *view.snapshot);
    if (!share) continue;
    const CpuShare before = sum.value_or(CpuShare());
    sum = {before.user + share->user, before.system + share->system};
    split = split && (process->cpu_system_ratio || process->cpu_share);
  }
  const bool one = view.Chosen() != nullptr;
  return CpuGauge(one ? "  this process" : "  processes", sum, split,
                  one ? view.history.Find({view.application, "", "cpu", "total"}) : nullptr);
}

}  // namespace

Elements HostRows(const View& view, int columns, bool with_extras) {
  const Style& style = view.style;
  const Host host = view.snapshot->host.value_or(Host());
  const Gauge cpu =
      CpuGauge(host.cpus ? absl::StrCat("CPU x", *host.cpus) : "CPU", CpuShareOf(host),
               host.cpu_system_ratio.has_value(), view.history.Find({"", "", "cpu", "total"}));

  const Process* const chosen = view.Chosen();
  const std::optional<uint64_t> used = chosen != nullptr ? chosen->resident_bytes : UsedBytes(host);
  Gauge dram{.label = chosen != nullptr ? "DRAM (process)" : "DRAM",
             .figure = absl::StrCat(host.memory_available_estimated && chosen == nullptr ? "~" : "",
                                    BytesOf(used, host.memory_total_bytes)),
             .values = view.history.Find({chosen != nullptr ? view.application : "", "", "dram"}),
             .top = host.memory_total_bytes,
             .hue = Hue::kMemory};
  if (used && dram.top > 0) dram.ratio = static_cast<double>(*used) / *dram.top;

  Elements rows = {GaugeRow(style, cpu, columns), GaugeRow(style, ApplicationsGauge(view), columns),
                   GaugeRow(style, dram, columns)};
  if (with_extras && view.snapshot->host) {
    rows.push_back(Text(style, "  " + JoinFitting(HostExtras(host, style.charset), columns - 2)));
  }
  return rows;
}

}  // namespace accelstat::top
