#include <cmath>

#include "absl/strings/str_split.h"
#include "platform/linux/drm/fdinfo.h"
#include "platform/linux/pci_bus.h"
#include "platform/linux/pci_names.h"
#include "platform/linux/proc_files.h"
#include "platform/probes/amd/gpu_metrics.h"
#include "platform/probes/amd/sensors.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/power_sample.h"
#include "platform/probes/mediatek/board.h"
#include "platform/probes/mediatek/command_event.h"
#include "platform/probes/mediatek/mali_files.h"
#include "platform/probes/neuron/monitor_line.h"
#include "platform/probes/neuron/monitor_totals.h"
#include "platform/probes/neuron/script_metrics.h"
#include "platform/probes/rockchip/load_files.h"
#include "platform/process/cgroup.h"
#include "platform/process/command_line.h"
#include "platform/process/process_stat.h"
#include "tests/fuzz/targets.h"
#include "util/text.h"
#include "util/value_tree.h"

namespace accelstat::fuzz {
namespace {

void RequireAmount(std::optional<double> value) {
  Require(!value || (std::isfinite(*value) && *value >= 0), "an amount is finite and not negative");
}

void DrmFiles(std::string_view input) {
  ParseFdinfo(input).IgnoreError();
  ParsePciId(input);
  FindInPciIds(input, *ParsePciId("8086:56A5"));
}

void HostFiles(std::string_view input) {
  ParseProcStat(input).IgnoreError();
  ParseMemInfo(input).IgnoreError();
  ParsePressure(input).IgnoreError();
}

void ProcessFiles(std::string_view input) {
  ParseProcessStat(input).IgnoreError();
  ParseCommandLine(input);
  const ContainerId container = ParseCgroup(input);
  Require(container.id.empty() || container.id.size() == 64, "a container's id has 64 digits");
}

void AmdFiles(std::string_view input) {
  amd::ParseClockLevels(input);
  const absl::StatusOr<amd::GpuMetrics> metrics = amd::ParseGpuMetrics(input, 0x15bf);
  if (!metrics.ok()) return;
  Require(metrics->gpu_ratio <= 1 && metrics->npu_ratio <= 1, "a load is at most 1");
}

void RockchipFiles(std::string_view input) {
  rockchip::ParseNpuLoad(input);
  RequireAmount(rockchip::ParseDevfreqLoad(input));
  for (const auto& core : rockchip::ParseMppLoad(input)) RequireAmount(core.ratio);
  for (const auto& core : rockchip::ParseRgaLoad(input)) RequireAmount(core.ratio);
}

void BoardFiles(std::string_view input) {
  mediatek::ParseBoard(input).IgnoreError();
  const std::optional<double> load = mediatek::ParseLoad(input);
  Require(!load || (*load >= 0 && *load <= 1), "a load is from 0 to 1");
  mali::ParseDvfsTimes(input);
  RequireAmount(mediatek::ParseGedFrequency(input));
  RequireAmount(mediatek::ParseGpufreqStatus(input));
  RequireAmount(mediatek::ParseTopOperatingPoint(input));
  mali::ParseGpuMemory(input);
}

void ApuLog(std::string_view input) {
  for (const std::string_view line : absl::StrSplit(input, '\n')) {
    for (const auto& event : {mediatek::ParseLogLine(line), mediatek::ParseTraceLine(line)}) {
      if (event) RequireAmount(absl::ToDoubleSeconds(event->time));
    }
  }
}

void MonitorLines(std::string_view input) {
  neuron::MonitorTotals totals;
  neuron::ScriptMetrics script(/*applications=*/true);
  Instant now;
  for (const std::string_view text : absl::StrSplit(input, '\n')) {
    absl::StatusOr<neuron::MonitorLine> line = neuron::ParseMonitorLine(text, 1);
    if (!line.ok()) continue;
    now += absl::Seconds(1);
    totals.Add(*std::move(line), /*first_of_run=*/false, now, absl::Seconds(2));
    script.Add(totals, now);
    for (const auto* sums : {&totals.busy_seconds, &totals.flops}) {
      for (const auto& [core, sum] : *sums) {
        RequireAmount(sum.total);
        RequireAmount(sum.rate);
      }
    }
  }
}

void Plists(std::string_view input) {
  if (const absl::StatusOr<ValueTree> plist = ParsePlist(input); plist.ok()) FormatPlist(*plist);
}

void Powermetrics(std::string_view input) {
  apple::RejectTextFormat(input).IgnoreError();
  const absl::StatusOr<apple::PowerSample> sample = apple::ParsePowerSample(input);
  if (!sample.ok()) return;
  RequireAmount(absl::ToDoubleSeconds(sample->window));
  RequireAmount(sample->gpu_awake_ratio);
  RequireAmount(sample->gpu_hertz);
  for (const auto& [cluster, hertz] : sample->cluster_hertz) RequireAmount(hertz);
}

void ClockTables(std::string_view input) {
  for (const double hertz : apple::ParseClockTable(input)) RequireAmount(hertz);
  apple::ParseClusterTables(input);
}

void Text(std::string_view input) {
  const std::string clean = CleanText(input);
  Require(CleanText(clean) == clean, "cleaning twice changes nothing");
  for (std::string_view rest = clean; !rest.empty();) {
    const std::optional<CodePoint> point = DecodeUtf8(rest);
    Require(point && point->value >= U' ', "clean text is UTF-8 without control characters");
    rest.remove_prefix(point->bytes);
  }
}

}  // namespace

std::vector<Target> MachineTargets() {
  return {
      {"drm", DrmFiles, "../shared/captures/drm/fdinfo/*"},
      {"host", HostFiles, "../shared/captures/host/stat-* ../shared/captures/host/meminfo-*"},
      {"process", ProcessFiles, "../shared/captures/host/pid-* ../shared/captures/host/cgroup-*"},
      {"amd", AmdFiles, "../shared/captures/amd/*.bin"},
      {"rockchip", RockchipFiles, "../shared/captures/rockchip/*.txt"},
      {"board", BoardFiles, "../shared/captures/mediatek/gpufreq*"},
      {"apu_log", ApuLog, "../shared/captures/mediatek/constructed/*"},
      {"neuron_monitor", MonitorLines, "../shared/captures/neuron/*.jsonl"},
      {"plist", Plists, "../shared/captures/apple/*.plist"},
      {"powermetrics", Powermetrics, "../shared/captures/apple/powermetrics-*"},
      {"clock_tables", ClockTables, ""},
      {"text", Text, ""}};
}

}  // namespace accelstat::fuzz
