#include "exporter/terminal/table.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/report/summary.h"
#include "exporter/terminal/device_rows.h"
#include "exporter/terminal/process_rows.h"
#include "exporter/terminal/units.h"

namespace accelstat {
namespace {

std::string RenderHost(const Host& host, Charset charset) {
  std::string cpu = "CPU " + Percent(host.cpu_busy_ratio);
  if (host.cpus) absl::StrAppend(&cpu, " of ", *host.cpus);
  if (const auto hertz = Highest(host.cpu_frequency_hertz)) cpu += ", " + Megahertz(hertz);
  if (const auto celsius = Highest(host.temperatures_celsius))
    cpu += ", " + Celsius(celsius, charset);
  if (host.package_energy_joules && host.package_energy_joules->rate) {
    cpu += ", package " + Watts(host.package_energy_joules->rate);
  }
  std::string dram = absl::StrCat("DRAM ", host.memory_available_estimated ? "~" : "",
                                  BytesOf(UsedBytes(host), host.memory_total_bytes));
  if (const auto rate = SumOfRates(host.dram_transferred_bytes))
    absl::StrAppendFormat(&dram, ", %.1f GB/s", *rate / 1e9);
  if (host.swap_used_bytes > 0U) dram += ", swap " + Bytes(host.swap_used_bytes);
  return Wrap("", {cpu, dram}, "   ");
}

// Each name once. The host's come last, as they matter least.
std::vector<std::string> SourcesIn(SourceState state, const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const bool host : {false, true}) {
    for (const ProbeState& probe : snapshot.probes) {
      if (!probe.present || (probe.name == "host") != host) continue;
      if (!probe.up && state == SourceState::kFailing) {
        names.push_back(probe.name + " probe");
        continue;
      }
      for (const Source& source : probe.sources) {
        if (source.state == state && std::count(names.begin(), names.end(), source.name) == 0) {
          names.push_back(source.name);
        }
      }
    }
  }
  return names;
}

// One line, with a count for the names that do not fit.
std::string Note(std::string_view lead, std::span<const std::string> names) {
  for (size_t shown = names.size(); shown > 0; --shown) {
    std::string line = absl::StrCat(lead, absl::StrJoin(names.first(shown), ", "));
    if (shown < names.size()) absl::StrAppend(&line, ", ", names.size() - shown, " more");
    line += " (see doctor)";
    if (Columns(line) <= kScreenColumns || shown == 1) return Shorten(line, kScreenColumns) + "\n";
  }
  return "";
}

}  // namespace

std::string RenderTable(const Snapshot& snapshot, Charset charset) {
  const DeviceRows devices = RenderDevices(snapshot.devices, charset);
  std::string text = devices.text;
  if (!snapshot.processes.empty()) text += "\n" + RenderProcesses(snapshot);
  if (snapshot.host) text += "\n" + RenderHost(*snapshot.host, charset);
  if (!devices.legend.empty()) text += Wrap("", devices.legend, "   ");
  text += Note("More privilege would add: ", SourcesIn(SourceState::kDenied, snapshot));
  text += Note("Failing: ", SourcesIn(SourceState::kFailing, snapshot));
  return ForTerminal(text, charset);
}

}  // namespace accelstat
