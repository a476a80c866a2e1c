#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/show_machines.h"
#include "exporter/views/csv.h"
#include "exporter/views/table/table.h"
#include "gflags/gflags.h"
#include "metrics/registry.h"
#include "metrics/snapshot_json.h"
#include "util/json_writer.h"

DEFINE_string(format, "table", "table, json, csv or prometheus.");
DEFINE_uint32(count, 1, "How many samples to take. 0 means until stopped.");
DEFINE_string(fields, "", "The CSV columns. Implies --format=csv. --fields=help lists the names.");
DECLARE_string(replay);

namespace accelstat {
namespace {

using Renderer = std::function<std::string(const std::shared_ptr<const Snapshot>&, bool first)>;

bool WantsCsv() {
  const bool format_given = !gflags::GetCommandLineFlagInfoOrDie("format").is_default;
  return FLAGS_format == "csv" || (!FLAGS_fields.empty() && !format_given);
}

absl::StatusOr<Renderer> RendererFromFlags() {
  if (WantsCsv()) {
    const absl::StatusOr<CsvLayout> layout = CsvLayout::Parse(FLAGS_fields);
    if (!layout.ok()) return BadFlag("fields", layout.status().message());
    return [layout = *layout](const auto& snapshot, bool first) {
      return (first ? layout.Header() : "") + layout.Rows(*snapshot);
    };
  }
  if (!FLAGS_fields.empty()) return BadFlag("fields", "this flag needs --format=csv");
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
  return BadFlag("format", "expected table, json, csv or prometheus");
}

// The snapshot is nested, so that no reader takes the lines for a recording of one machine.
std::string MachineJson(const MachineState& machine, const Snapshot* snapshot) {
  const std::string start = R"({"machine":)" + JsonWriter::Write(machine.name);
  if (snapshot == nullptr)
    return absl::StrCat(start, R"(,"error":)", JsonWriter::Write(machine.problem), "}\n");
  return absl::StrCat(start, R"(,"snapshot":)", absl::StripSuffix(ToJson(*snapshot), "\n"), "}\n");
}

std::string MachineCsv(const CsvLayout& layout, const MachineState& machine,
                       const Snapshot* snapshot) {
  if (snapshot == nullptr) return "";
  const std::string rows = layout.Rows(*snapshot);
  std::string text;
  for (const std::string_view row : absl::StrSplit(absl::StripSuffix(rows, "\n"), '\n'))
    absl::StrAppend(&text, CsvText(machine.name), ",", row, "\n");
  return text;
}

// RendererFromFlags() has checked the format and the fields.
absl::Status ShowMachines() {
  if (FLAGS_format == "prometheus") {
    return BadFlag("format",
                   "with a list of machines, expected table, json or csv. Prometheus "
                   "can scrape each machine's /metrics");
  }
  const absl::StatusOr<absl::Duration> interval = IntervalFromFlags();
  if (!interval.ok()) return interval.status();
  absl::StatusOr<std::vector<NamedFeed>> feeds = MachineFeedsFromFlags();
  if (!feeds.ok()) return feeds.status();
  const StopSignals signals(/*pass_on=*/true);
  Machines machines(*std::move(feeds), *interval);
  if (FLAGS_format == "json")
    return ShowMachineSamples(machines, *interval, FLAGS_count, signals, MachineJson);
  if (!WantsCsv()) return ShowMachineTables(machines, *interval, FLAGS_count, signals);
  const CsvLayout layout = *CsvLayout::Parse(FLAGS_fields);
  if (absl::Status status = Print("machine," + layout.Header()); !status.ok()) return status;
  return ShowMachineSamples(machines, *interval, FLAGS_count, signals,
                            std::bind_front(MachineCsv, layout));
}

absl::Status Show(const Operands& /*operands*/) {
  if (FLAGS_fields == "help") return Print(CsvLayout::Help());
  const absl::StatusOr<Renderer> render = RendererFromFlags();
  if (!render.ok()) return render.status();
  if (UrlIsList()) return ShowMachines();
  const bool replay_all =
      !FLAGS_replay.empty() && gflags::GetCommandLineFlagInfoOrDie("count").is_default;
  const uint64_t count = replay_all ? 0 : FLAGS_count;
  const StopSignals signals(/*pass_on=*/true);
  const absl::StatusOr<FeedChoice> choice = FeedFromFlags(count, /*paced=*/false);
  if (!choice.ok()) return choice.status();
  bool first = true;
  return ForEachSnapshot(*choice->feed, count, signals, [&](const SnapshotPointer& snapshot) {
    return Print((*render)(snapshot, std::exchange(first, false)));
  });
}

}  // namespace

CliCommand ShowCommand() {
  return {.name = "show",
          .summary = "Print the devices, their processes and the host. This is the default.",
          .flags = WithFeedFlags({{"format", "FORMAT"}, {"count", "N"}, {"fields", "LIST"}}),
          .examples = {"accelstat", "accelstat show --watch=ollama --count=0",
                       "accelstat show --url=board-1,board-2",
                       "accelstat show --format=csv --fields=time,device,utilization_ratio"},
          .run = Show};
}

}  // namespace accelstat
