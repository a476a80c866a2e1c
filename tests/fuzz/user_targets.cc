#include <cmath>

#include "absl/strings/str_split.h"
#include "exporter/analysis/expectation.h"
#include "exporter/analysis/files.h"
#include "exporter/cli/arguments.h"
#include "exporter/commands/commands.h"
#include "exporter/http/client.h"
#include "exporter/http/listen_address.h"
#include "exporter/http/token.h"
#include "exporter/report/formats.h"
#include "exporter/views/csv.h"
#include "exporter/views/overview.h"
#include "exporter/views/table/diagnosis.h"
#include "exporter/views/table/table.h"
#include "exporter/views/top/screen.h"
#include "metrics/assembler.h"
#include "metrics/registry.h"
#include "metrics/snapshot_json.h"
#include "platform/capture/capture.h"
#include "platform/capture/capture_os.h"
#include "platform/capture/redaction.h"
#include "platform/probes/registry.h"
#include "platform/probes/selection.h"
#include "profiles/fields.h"
#include "profiles/reader.h"
#include "tests/fuzz/targets.h"
#include "util/line_reader.h"
#include "util/text.h"

namespace accelstat::fuzz {
namespace {

void RequireClean(std::string_view text) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    Require(CleanText(line) == line, "output has no terminal control characters");
  }
}

// Only sets flags. No command is run.
void Arguments(std::string_view input) {
  static const CliCommand kCommands[] = {ShowCommand(),  ServeCommand(),  TopCommand(),
                                         RunCommand(),   RecordCommand(), ReportCommand(),
                                         DoctorCommand()};
  const std::vector<std::string_view> words = absl::StrSplit(input, ' ');
  ParseArguments(words, kCommands).IgnoreError();
}

void FlagValues(std::string_view input) {
  if (const absl::StatusOr<Url> url = ParseUrl(input); url.ok()) url->ToString();
  ParseListenAddress(input).IgnoreError();
  if (const absl::StatusOr<CsvLayout> csv = CsvLayout::Parse(input); csv.ok()) csv->Header();
  Expectation::Parse(input).IgnoreError();
  ParseProbeList(input).IgnoreError();
  ParseIntrusiveList(input).IgnoreError();
  WatchList::FamilyOf(input).IgnoreError();
  if (const absl::StatusOr<WatchList> watch = WatchList::Parse(input); watch.ok()) {
    watch->Matches({"python3", "ml", "llm-0", "main"}, {});
  }
  Require(!CarriesToken(input, "secret") || input.find("secret") != std::string_view::npos,
          "only the correct token is accepted");
}

void Lines(std::string_view input) {
  const std::unique_ptr<LineReader> reader = *LineReader::Open(FileWith(input));
  if (input.size() % 2 == 0) reader->Peek(input.size() / 2).IgnoreError();
  for (absl::StatusOr<std::string_view> line; (line = reader->Next()).ok();) {
    Require(line->find('\n') == std::string_view::npos, "a line holds no line ending");
    Require(reader->number() <= input.size() || input.starts_with("\x1f\x8b"),
            "there are no more lines than bytes");
  }
}

// The result must not depend on how the input is split into pieces.
void Profiles(std::string_view input) {
  profiles::ParseAmount(input);
  profiles::ParseCount(input);
  const auto nodes = [&](size_t piece_bytes) {
    std::string_view rest = input;
    const absl::StatusOr<profiles::Profile> profile = profiles::ReadProfile([&] {
      const std::string_view piece = rest.substr(0, piece_bytes);
      rest.remove_prefix(piece.size());
      return piece;
    });
    if (!profile.ok()) return std::optional<size_t>();
    for (const profiles::Entry& entry : profile->devices) {
      Require(std::isfinite(entry.cost.per_run) && entry.cost.per_run >= 0,
              "a cost is finite and not negative");
    }
    return std::optional(profile->nodes.size() + profile->reasons.size());
  };
  Require(nodes(input.size()) == nodes(1 + input.size() % 97), "a piece may end anywhere");
}

// The input is a saved report, a recording or a profile, as for `report`.
void Reports(std::string_view input) {
  const absl::StatusOr<Report> report = ReportOnFile(FileWith(input), {});
  if (!report.ok()) return;
  RequireClean(ToPlainText(*report, Charset::kUtf8));
  ToCsv(*report);
  const std::string html = ToHtml(*report);
  Require(ParseReport(ExtractJson(html).value_or("")).ok(), "a report that was saved opens again");
}

void Snapshots(std::string_view input) {
  static const CsvLayout kLayout = *CsvLayout::Parse("");
  top::View view;
  for (const std::string_view line : absl::StrSplit(input, '\n')) {
    const absl::StatusOr<Snapshot> snapshot = ParseSnapshot(line);
    if (!snapshot.ok()) continue;
    Require(ParseSnapshot(ToJson(*snapshot)).ok(), "a snapshot that was saved opens again");
    RequireClean(RenderTable(*snapshot, Charset::kUtf8));
    RequireClean(RenderDiagnosis(*snapshot, Charset::kAscii));
    RequireClean(kLayout.Rows(*snapshot));
    view.snapshot = std::make_shared<Snapshot>(*snapshot);
    RequireClean(Registry(view.snapshot).Text());
    view.history.Add(*snapshot);
  }
  if (!view.snapshot) return;
  view.history.ToJson(0, absl::Seconds(1), absl::Seconds(1));
  RequireClean(RenderOverview({{"board", Link::kUp, "", view.snapshot}}, Charset::kUtf8));
  view.tree = input.size() % 2 == 0;
  Render(view, 20 + static_cast<int>(input.size() % 101), 30);
}

void Captures(std::string_view input) {
  absl::StatusOr<capture::Capture> loaded = capture::Load(FileWith(input));
  if (!loaded.ok()) return;
  capture::Redact(ProbeSpecs(), *loaded);
  capture::Format(*loaded);
}

// Covers the parsers that are private to probes.
void Replays(std::string_view input) {
  absl::StatusOr<capture::Capture> loaded = capture::Load(FileWith(input));
  if (!loaded.ok()) return;
  const size_t samples = loaded->samples.size();
  const std::shared_ptr<Os> os = capture::MakeReplayOs(*std::move(loaded));
  const std::vector<NamedProbe> probes = MakeProbes(os, {});
  Assembler assembler({"fuzz"}, os->Now());
  for (size_t sample = 0; sample < samples; ++sample) {
    os->BeginSample();
    std::vector<ProbeResult> results;
    results.reserve(probes.size());
    for (const NamedProbe& probe : probes) {
      results.push_back({probe.name, std::make_shared<Readings>(probe.probe->Read())});
    }
    const Registry registry(
        std::make_shared<Snapshot>(assembler.Assemble(results, os->Now(), os->WallTime())));
    for (const prometheus::MetricFamily& family : registry.Collect()) {
      for (const prometheus::ClientMetric& metric : family.metric) {
        Require(std::isfinite(metric.gauge.value) && std::isfinite(metric.counter.value),
                family.name + " is finite");
      }
    }
  }
}

}  // namespace

std::vector<Target> UserTargets() {
  return {{"arguments", Arguments, ""},
          {"flags", FlagValues, ""},
          {"lines", Lines, ""},
          {"profile", Profiles,
           "tests/profiles/*.txt ../shared/captures/operators/* "
           "../shared/captures/runtimes/o*.json ../shared/captures/runtimes/*.csv"},
          {"pytorch", Profiles, "../shared/captures/runtimes/torch-*"},
          {"runtime_log", Profiles,
           "../shared/captures/runtimes/*.log ../shared/captures/runtimes/constructed/*"},
          {"report", Reports,
           "tests/reports/* tests/recordings/* tests/profiles/*.txt "
           "../shared/captures/operators/*.txt ../shared/captures/operators/*-name.json "
           "../shared/captures/runtimes/*webgpu* ../shared/captures/runtimes/constructed/*"},
          {"snapshot", Snapshots, "tests/recordings/*"},
          {"capture", Captures, "tests/machines/*.capture"},
          {"replay", Replays, "tests/machines/*.capture"}};
}

}  // namespace accelstat::fuzz
