#include "exporter/views/csv.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "exporter/report/formats.h"
#include "exporter/report/phrases.h"

namespace accelstat {
namespace {

constexpr char kReportCsvHeader[] =
    "row,device,name,type,result,value,spread,unit,share,warm_up,count\n";

struct ReportCsvRow {
  std::string_view row;
  std::string_view device;
  std::string_view name;
  std::string_view type;
  std::string_view result;
  std::optional<double> value;
  std::optional<double> spread;
  std::string_view unit;
  std::optional<double> whole;  // The denominator of the `share` column.
  std::optional<double> warm_up;
  std::optional<uint64_t> count;
};

void Append(std::string& csv, const ReportCsvRow& row) {
  const auto number = [](std::optional<double> value) {
    return value ? absl::StrFormat("%.*g", *value < 1e6 ? 7 : 15, *value) : "";
  };
  const bool has_share = row.value && row.whole > 0;
  absl::StrAppend(&csv, row.row, ",", CsvText(row.device), ",", CsvText(row.name), ",",
                  CsvText(row.type), ",", CsvText(row.result), ",", number(row.value), ",",
                  number(row.spread), ",", row.value ? row.unit : "", ",",
                  has_share ? number(*row.value / *row.whole) : "", ",", number(row.warm_up), ",",
                  row.count ? absl::StrCat(*row.count) : "", "\n");
}

void AppendExecutions(std::string& csv, std::string_view device,
                      const std::optional<Executions>& executions) {
  if (!executions) return;
  for (const auto& [result, count] : executions->counts) {
    Append(csv, {"executions", device, "", "", result, count, std::nullopt, "runs"});
  }
  for (const Latency& latency : executions->latencies) {
    Append(csv, {"latency", device, latency.percentile, latency.scope, "", latency.seconds,
                 std::nullopt, "seconds"});
  }
}

void AppendPhase(std::string& csv, const PhaseReport& phase) {
  const std::string_view timing = phase.approximate ? "estimate" : "";
  const auto add = [&](std::string_view device, const char* type,
                       const std::optional<Figure>& figure, std::string_view unit) {
    if (!figure) return;
    Append(csv, {"phase", device, phase.name, type, Name(figure->attribution), figure->value,
                 figure->spread, unit, unit == "seconds" ? phase.seconds : 0});
  };
  const auto add_plain = [&](const char* type, std::optional<double> value, std::string_view unit) {
    if (!value) return;
    Append(csv, {"phase", "", phase.name, type, unit == "seconds" ? timing : "", value,
                 std::nullopt, unit, std::nullopt, std::nullopt, phase.count});
  };
  Append(csv, {"phase", "", phase.name, "verdict", phase.verdict});
  add_plain("wall", phase.seconds, "seconds");
  add_plain("time_per_inference", phase.seconds_per_inference, "seconds");
  add("", "energy_per_inference", phase.joules_per_inference, "joules");
  add_plain("cpu", phase.cpu_ratio, "cpus");
  add_plain("peak_resident", phase.peak_resident_bytes, "bytes");
  for (const DeviceReport& device : phase.devices) {
    Append(csv, {"phase", device.device, phase.name, "used", Name(device.answer)});
    add(device.device, "busy", device.busy_seconds, "seconds");
    add(device.device, "peak_memory", device.peak_memory_bytes, "bytes");
    add(device.device, "energy", device.energy_joules, "joules");
  }
}

void AppendCommand(std::string& csv, const CommandReport& command) {
  const auto add = [&](const char* type, std::optional<double> value, const char* unit) {
    if (value) Append(csv, {"command", "", command.name, type, "", value, std::nullopt, unit});
  };
  if (command.cpu) {
    add("cpu_user", command.cpu->user_seconds, "seconds");
    add("cpu_system", command.cpu->system_seconds, "seconds");
  }
  add("peak_resident", command.peak_resident_bytes, "bytes");
  add("exit_status", command.exit_status, "");
  AppendExecutions(csv, "", command.executions);
}

void AppendDevice(std::string& csv, const DeviceReport& device, std::optional<double> wall) {
  Append(csv, {"device", device.device, device.reason, device.kind, Name(device.answer)});
  const auto add = [&](const char* row, std::string_view name, const std::optional<Figure>& figure,
                       std::string_view unit) {
    if (!figure) return;
    Append(csv, {row, device.device, name, "", Name(figure->attribution), figure->value,
                 figure->spread, unit, unit == "seconds" ? wall : std::nullopt});
  };
  add("busy", "", device.busy_seconds, "seconds");
  add("awake", "", device.awake_seconds, "seconds");
  add("peak_memory", "", device.peak_memory_bytes, "bytes");
  add("energy", "", device.energy_joules, "joules");
  if (!device.driver.empty()) Append(csv, {"driver", device.device, device.driver, device.model});
  AppendExecutions(csv, device.device, device.executions);
  for (const EngineReport& engine : device.engines) {
    const std::string name =
        engine.id.core ? absl::StrCat(engine.id.name, " ", *engine.id.core) : engine.id.name;
    if (engine.own_seconds)
      add("engine", name, Figure{*engine.own_seconds, Attribution::kOwn}, "seconds");
    if (engine.device_seconds) {
      add("engine", name, Figure{*engine.device_seconds, Attribution::kDevice}, "seconds");
    }
  }
  for (const Neighbour& other : device.neighbours) {
    Append(csv, {"process", device.device, NameOf(other), "", "", other.busy_seconds, std::nullopt,
                 "seconds", wall});
  }
}

void AppendProfile(std::string& csv, const profiles::Profile& profile) {
  const char* const basis = IsForecast(profile.unit)        ? "forecast"
                            : IsPlacementOnly(profile.unit) ? "logged"
                                                            : "measured";
  Append(csv, {"profile", "", ProfileVerdict(profile), profile.format, basis, profile.run_seconds,
               std::nullopt, "seconds", std::nullopt, profile.warm_up_seconds, profile.runs});
  const double total = CostPerRun(profile);
  const auto add = [&](const char* row, const std::vector<profiles::Entry>& entries) {
    for (const profiles::Entry& entry : entries) {
      Append(csv, {row, entry.device, entry.name, entry.type, Name(entry.place), entry.cost.per_run,
                   std::nullopt, Name(profile.unit), OverlapsDevice(entry.place) ? 0 : total,
                   entry.cost.warm_up, entry.nodes});
    }
  };
  add("by_device", profile.devices);
  add("by_operator", profile.types);
  add("by_node", profile.nodes);
  for (const profiles::Stage& stage : profile.stages) {
    Append(csv, {.row = "stage",
                 .name = stage.name,
                 .type = stage.table,
                 .value = stage.seconds,
                 .unit = "seconds",
                 .count = stage.calls});
  }
  for (const profiles::Coverage& coverage : profile.coverage) {
    Append(csv, {.row = "coverage",
                 .device = coverage.delegate,
                 .value = coverage.nodes,
                 .unit = "nodes",
                 .whole = coverage.of_nodes,
                 .count = coverage.partitions});
  }
  if (profile.model_nodes && profile.model_nodes->all) {
    Append(csv, {.row = "model_nodes",
                 .result = "cpu",
                 .value = profile.model_nodes->on_cpu,
                 .unit = "nodes",
                 .whole = profile.model_nodes->all,
                 .count = profile.model_nodes->all});
  }
  for (const profiles::Buffer& buffer : profile.buffers) {
    Append(csv, {.row = "buffer",
                 .device = buffer.device,
                 .type = buffer.purpose,
                 .value = buffer.bytes,
                 .unit = "bytes"});
  }
  for (const profiles::Session& session : profile.sessions) {
    Append(csv, {.row = "session",
                 .name = session.file,
                 .value = session.run_seconds,
                 .unit = "seconds",
                 .warm_up = session.warm_up_seconds,
                 .count = session.runs});
  }
  for (const profiles::Reason& why : profile.reasons)
    Append(csv, {"reason", "", why.node, why.type, why.text});
  for (const profiles::Advice& advice : profile.advice)
    Append(csv, {"advice", "", advice.text, "", advice.source});
  for (const std::string& note : profile.notes) Append(csv, {.row = "note", .name = note});
}

}  // namespace

std::string ToCsv(const Report& report) {
  std::string csv = kReportCsvHeader;
  Append(csv, {.row = "verdict", .name = report.verdict});
  if (!report.disagreement.empty()) Append(csv, {"disagreement", "", report.disagreement});
  if (const std::optional<ExpectationResult>& outcome = report.expectation) {
    Append(csv, {"expectation", "", outcome->reason, outcome->expected, Name(outcome->met)});
  }
  if (const std::optional<ExpectationResult>& outcome = report.max_cpu_share) {
    Append(csv, {"max_cpu_share", "", outcome->reason, outcome->expected, Name(outcome->met)});
  }
  if (report.machine) Append(csv, {"machine", "", report.machine->model, report.machine->os});
  if (report.wall_seconds)
    Append(csv, {.row = "wall", .value = report.wall_seconds, .unit = "seconds"});
  if (report.command) AppendCommand(csv, *report.command);
  for (const DeviceReport& device : report.devices) AppendDevice(csv, device, report.wall_seconds);
  for (const PhaseReport& phase : report.phases) AppendPhase(csv, phase);
  for (const Bottleneck& one : report.held_back)
    Append(csv, {"held_back", "", one.evidence, one.cause});
  for (const std::string& note : report.notes) Append(csv, {.row = "note", .name = note});
  if (report.profile) AppendProfile(csv, *report.profile);
  return csv;
}

}  // namespace accelstat
