#include "exporter/report/report.h"

#include <type_traits>

#include "absl/strings/str_cat.h"
#include "metrics/snapshot_fields.h"
#include "util/json_reader.h"
#include "util/json_writer.h"

namespace accelstat {

std::string_view Name(Attribution attribution) {
  constexpr std::string_view kNames[] = {"own", "device", "estimate"};
  return kNames[static_cast<size_t>(attribution)];
}

// Leaves out an empty list or map, so that the reports of release 0.1.0 convert unchanged.
void FieldUnlessEmpty(auto& io, std::string_view key, auto& items) {
  if (std::is_same_v<decltype(io), JsonReader&> || !items.empty()) io.Field(key, items);
}

void Fields(auto& io, Like<profiles::Entry> auto& entry) {
  io.Field("name", entry.name);
  io.Field("type", entry.type);
  io.Field("device", entry.device);
  io.Field("place", entry.place);
  io.Field("nodes", entry.nodes);
  io.Field("per_run", entry.cost.per_run);
  io.Field("warm_up", entry.cost.warm_up);
  io.Field("total", entry.cost.total);
  io.Field("calls", entry.cost.calls);
}

void Fields(auto& io, Like<profiles::Stage> auto& stage) {
  io.Field("table", stage.table);
  io.Field("name", stage.name);
  io.Field("seconds", stage.seconds);
  io.Field("calls", stage.calls);
  io.Field("seconds_per_run", stage.seconds_per_run);
}

void Fields(auto& io, Like<profiles::Coverage> auto& coverage) {
  io.Field("delegate", coverage.delegate);
  io.Field("nodes", coverage.nodes);
  io.Field("of_nodes", coverage.of_nodes);
  io.Field("partitions", coverage.partitions);
}

void Fields(auto& io, Like<profiles::NodeCount> auto& count) {
  io.Field("on_cpu", count.on_cpu);
  io.Field("all", count.all);
}

void Fields(auto& io, Like<profiles::Reason> auto& reason) {
  io.Field("type", reason.type);
  io.Field("node", reason.node);
  io.Field("text", reason.text);
}

void Fields(auto& io, Like<profiles::Advice> auto& advice) {
  io.Field("text", advice.text);
  io.Field("source", advice.source);
}

void Fields(auto& io, Like<profiles::Buffer> auto& buffer) {
  io.Field("device", buffer.device);
  io.Field("purpose", buffer.purpose);
  io.Field("bytes", buffer.bytes);
}

void Fields(auto& io, Like<profiles::Session> auto& session) {
  io.Field("file", session.file);
  io.Field("runs", session.runs);
  io.Field("warm_up_seconds", session.warm_up_seconds);
  io.Field("run_seconds", session.run_seconds);
}

void Fields(auto& io, Like<profiles::Profile> auto& profile) {
  io.Field("format", profile.format);
  io.Field("unit", profile.unit);
  io.Field("runs", profile.runs);
  io.Field("warm_up_seconds", profile.warm_up_seconds);
  io.Field("run_seconds", profile.run_seconds);
  io.Field("devices", profile.devices);
  io.Field("types", profile.types);
  io.Field("nodes", profile.nodes);
  io.Field("model_nodes", profile.model_nodes);
  io.Flag("device_time_missing", profile.device_time_missing);
  io.Field("stages", profile.stages);
  io.Field("coverage", profile.coverage);
  // Most profiles have none of these, and the reports of release 0.1.0 must convert unchanged.
  const auto unless_empty = [&](std::string_view key, auto& list) {
    if (std::is_same_v<decltype(io), JsonReader&> || !list.empty()) io.Field(key, list);
  };
  unless_empty("reasons", profile.reasons);
  unless_empty("advice", profile.advice);
  unless_empty("buffers", profile.buffers);
  unless_empty("sessions", profile.sessions);
  io.Field("skipped", profile.skipped);
  io.Field("notes", profile.notes);
}

void Fields(auto& io, Like<Figure> auto& figure) {
  io.Field("value", figure.value);
  io.Field("attribution", figure.attribution);
  io.Field("spread", figure.spread);
}

void Fields(auto& io, Like<EngineReport> auto& engine) {
  Fields(io, engine.id);
  io.Field("own_seconds", engine.own_seconds);
  io.Field("device_seconds", engine.device_seconds);
}

void Fields(auto& io, Like<Neighbour> auto& neighbour) {
  io.Field("process", neighbour.process);
  io.Field("pid", neighbour.pid);
  io.Field("busy_seconds", neighbour.busy_seconds);
  io.Field("rose", neighbour.rose);
}

void Fields(auto& io, Like<Executions> auto& executions) {
  io.Field("counts", executions.counts);
  io.Field("latencies", executions.latencies);
}

void Fields(auto& io, Like<DeviceReport> auto& device) {
  io.Field("device", device.device);
  io.Field("kind", device.kind);
  io.Field("model", device.model);
  io.Field("driver", device.driver);
  io.Field("used", device.answer);
  io.Field("reason", device.reason);
  io.Field("cure", device.cure);
  io.Field("opened", device.opened);
  io.Field("busy_seconds", device.busy_seconds);
  io.Field("unseen_seconds", device.unseen_seconds);
  io.Flag("incomplete", device.incomplete);
  io.Field("awake_seconds", device.awake_seconds);
  io.Field("peak_memory_bytes", device.peak_memory_bytes);
  io.Field("energy_joules", device.energy_joules);
  io.Field("engines", device.engines);
  io.Field("neighbours", device.neighbours);
  io.Field("executions", device.executions);
}

void Fields(auto& io, Like<CommandReport> auto& command) {
  io.Field("name", command.name);
  io.Field("attached", command.attached);
  io.Field("exit_status", command.exit_status);
  io.Field("signal", command.signal);
  io.Field("cpu_seconds", command.cpu);
  io.Field("peak_resident_bytes", command.peak_resident_bytes);
  io.Field("peak_total_resident_bytes", command.peak_total_resident_bytes);
  io.Field("executions", command.executions);
}

void Fields(auto& io, Like<PhaseReport> auto& phase) {
  io.Field("name", phase.name);
  io.Field("verdict", phase.verdict);
  io.Field("start_seconds", phase.start_seconds);
  io.Field("seconds", phase.seconds);
  io.Field("spans", phase.spans);
  io.Flag("approximate", phase.approximate);
  io.Field("count", phase.count);
  io.Field("seconds_per_inference", phase.seconds_per_inference);
  io.Field("joules_per_inference", phase.joules_per_inference);
  io.Field("cpu_ratio", phase.cpu_ratio);
  io.Field("peak_resident_bytes", phase.peak_resident_bytes);
  io.Field("devices", phase.devices);
}

void Fields(auto& io, Like<Machine> auto& machine) {
  io.Field("model", machine.model);
  io.Field("os", machine.os);
}

void Fields(auto& io, Like<Bottleneck> auto& bottleneck) {
  io.Field("cause", bottleneck.cause);
  io.Field("evidence", bottleneck.evidence);
}

void Fields(auto& io, Like<TimelinePoint> auto& point) {
  io.Field("seconds", point.seconds);
  io.Field("host", point.host);
  io.Field("busy", point.busy);
  io.Field("own_busy", point.own_busy);
  io.Field("awake", point.awake);
  FieldUnlessEmpty(io, "memory", point.memory);
  FieldUnlessEmpty(io, "own_memory", point.own_memory);
}

void Fields(auto& io, Like<ExpectationResult> auto& outcome) {
  io.Field("expected", outcome.expected);
  io.Field("met", outcome.met);
  io.Field("reason", outcome.reason);
}

void Fields(auto& io, Like<Report> auto& report) {
  int version = kReportVersion;
  io.Field(kReportVersionField, version);
  io.Field("accelstat_version", report.accelstat_version);
  io.Field("time", report.time);
  io.Field("verdict", report.verdict);
  io.Field("disagreement", report.disagreement);
  io.Field("phase", report.phase);
  io.Field("expectation", report.expectation);
  io.Field("max_cpu_share", report.max_cpu_share);
  io.Field("machine", report.machine);
  io.Field("command", report.command);
  io.Field("wall_seconds", report.wall_seconds);
  io.Field("baseline_seconds", report.baseline_seconds);
  io.Flag("probe_failing", report.probe_failing);
  io.Field("devices", report.devices);
  FieldUnlessEmpty(io, "phases", report.phases);
  io.Field("held_back", report.held_back);
  io.Field("notes", report.notes);
  io.Field("profile", report.profile);
  io.Field("timeline", report.timeline);
}

std::string ToJson(const Report& report) { return JsonWriter::Write(report) + "\n"; }

absl::StatusOr<Report> ParseReport(std::string_view json) {
  if (JsonReader::HasTooManyValues(json)) {
    return absl::DataLossError("the text has too many values for a report of its size");
  }
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  int64_t version = 0;
  if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS ||
      root[kReportVersionField].get(version) != simdjson::SUCCESS || version < 1) {
    return absl::DataLossError("the report is cut off or damaged");
  }
  if (version > kReportVersion) {
    return absl::UnimplementedError(
        absl::StrCat("the report has format version ", version, ", which needs a newer accelstat"));
  }
  Report report;
  if (const std::optional<std::string> field = JsonReader::Read(root, json.size(), report)) {
    return absl::DataLossError(absl::StrCat("the report's field '", *field, "' is damaged"));
  }
  if (report.verdict.empty()) return absl::DataLossError("the report has no field 'verdict'");
  return report;
}

}  // namespace accelstat
