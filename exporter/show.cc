#include <algorithm>
#include <chrono>
#include <functional>

#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/cli/stop_signals.h"
#include "exporter/commands.h"
#include "exporter/report/csv.h"
#include "exporter/terminal/table.h"
#include "gflags/gflags.h"
#include "metrics/registry.h"
#include "metrics/snapshot_json.h"

DEFINE_string(format, "table", "table, json, csv or prometheus.");
DEFINE_uint32(count, 1, "How many samples to print. 0 goes on until stopped.");
DEFINE_string(fields, "", "The columns of CSV, which this implies. --fields=help lists them.");

namespace accelstat {
namespace {

using SteadyClock = std::chrono::steady_clock;
using Renderer = std::function<std::string(const std::shared_ptr<const Snapshot>&, bool first)>;

absl::StatusOr<Renderer> RendererFromFlags() {
  const bool format_given = !gflags::GetCommandLineFlagInfoOrDie("format").is_default;
  if (FLAGS_format == "csv" || (!FLAGS_fields.empty() && !format_given)) {
    const absl::StatusOr<CsvLayout> layout = CsvLayout::Parse(FLAGS_fields);
    if (!layout.ok()) return BadFlag("fields", layout.status().message());
    return [layout = *layout](const auto& snapshot, bool first) {
      return (first ? layout.Header() : "") + layout.Rows(*snapshot);
    };
  }
  if (!FLAGS_fields.empty()) return BadFlag("fields", "it goes only with --format=csv");
  if (FLAGS_format == "table") {
    return [charset = OutputCharset()](const auto& snapshot, bool first) {
      return (first ? "" : "\n") + RenderTable(*snapshot, charset);
    };
  }
  if (FLAGS_format == "json") return [](const auto& snapshot, bool) { return ToJson(*snapshot); };
  if (FLAGS_format == "prometheus") {
    return [](const auto& snapshot, bool first) {
      return (first ? "" : "\n") + Registry(snapshot).Text();
    };
  }
  return BadFlag("format", "it must be table, json, csv or prometheus");
}

bool LacksRatios(const Snapshot& snapshot) {
  return std::any_of(snapshot.devices.begin(), snapshot.devices.end(), [](const Device& device) {
    return !device.engines.empty() && !device.utilization_ratio;
  });
}

absl::Status Show() {
  if (FLAGS_fields == "help") return Print(CsvLayout::Help());
  const absl::StatusOr<Renderer> render = RendererFromFlags();
  if (!render.ok()) return render.status();
  const StopSignals signals(/*pass_on=*/true);
  const absl::StatusOr<std::unique_ptr<Sampler>> made = SamplerFromFlags();
  if (!made.ok()) return made.status();
  Sampler& sampler = **made;
  const auto interval = absl::ToChronoNanoseconds(sampler.interval());

  sampler.Sample();  // A ratio needs two samples.
  auto due = SteadyClock::now();
  // Some sources are read only once a second, however short the interval.
  const auto slow_sources_due = due + std::chrono::seconds(1);
  for (uint64_t printed = 0; FLAGS_count == 0 || printed < FLAGS_count;) {
    due = std::max(due + interval, SteadyClock::now());
    if (!signals.SleepUntil(due)) break;
    const std::shared_ptr<const Snapshot> snapshot = sampler.SampleOnceStarted();
    if (printed == 0 && due < slow_sources_due && LacksRatios(*snapshot)) continue;
    if (absl::Status status = Print((*render)(snapshot, printed++ == 0)); !status.ok())
      return status;
  }
  return absl::OkStatus();
}

}  // namespace

CliCommand ShowCommand() {
  return {.name = "show",
          .summary = "Print the devices, their processes and the host. This is the default.",
          .flags = WithSamplingFlags({{"format", "FORMAT"}, {"count", "N"}, {"fields", "LIST"}}),
          .examples = {"accelstat", "accelstat show --watch=ollama --count=0",
                       "accelstat show --format=csv --fields=time,device,utilization_ratio"},
          .run = Show};
}

}  // namespace accelstat
