#include "exporter/views/csv.h"

#include <algorithm>
#include <concepts>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "exporter/views/layout.h"
#include "exporter/views/summary.h"
#include "util/json_writer.h"

namespace accelstat {
namespace {

// Pointers that do not apply to the row are null.
struct CsvRow {
  const Snapshot* snapshot = nullptr;
  const Host* host = nullptr;
  const Device* device = nullptr;
  const ClassLoad* engine = nullptr;
  const Process* process = nullptr;
  const DeviceUse* use = nullptr;
};

enum class Subject { kSample, kDevice, kEngine, kProcess, kUse, kHost };

bool HasSubject(const CsvRow& row, Subject subject) {
  const void* const subjects[] = {row.snapshot, row.device, row.engine,
                                  row.process,  row.use,    row.host};
  return subjects[static_cast<size_t>(subject)] != nullptr;
}

std::string Cell(std::string_view text) { return CsvText(text); }

template <typename Number>
std::string Cell(const std::optional<Number>& number) {
  if (!number) return "";
  if constexpr (std::integral<Number>) {
    return absl::StrCat(*number);
  } else {
    return *number >= 1e5 ? absl::StrFormat("%.0f", *number) : absl::StrFormat("%.5g", *number);
  }
}

// The suffix `_at_least` marks a sum over clients that omits some unreadable clients.
std::string BasisCell(bool known, Basis basis, const Device& device) {
  if (!known) return "";
  const bool too_low = basis == Basis::kClients && device.clients_incomplete;
  return absl::StrCat(Name(basis), too_low ? "_at_least" : "");
}

std::string ProcessLoad(const CsvRow& row) {
  std::vector<ClassLoad> loads = LoadByClass(row.use->engines);
  if (row.engine != nullptr) {
    std::erase_if(loads, [&](const ClassLoad& load) { return load.name != row.engine->name; });
  }
  const std::optional<ClassLoad> busiest = Busiest(loads);
  return busiest ? Cell(std::optional(busiest->ratio)) : "";
}

struct Column {
  std::string_view name;
  Subject subject;
  bool by_default;
  std::string (*cell)(const CsvRow&);
};

using enum Subject;
using R = const CsvRow&;
constexpr Column kColumns[] = {
    {"time", kSample, true, [](R r) { return FormatTimestamp(r.snapshot->time); }},
    {"device", kDevice, true, [](R r) { return Cell(r.device->name); }},
    {"kind", kDevice, false, [](R r) { return Cell(r.device->kind); }},
    {"vendor", kDevice, false, [](R r) { return Cell(r.device->vendor); }},
    {"model", kDevice, true, [](R r) { return Cell(r.device->model); }},
    {"driver", kDevice, false, [](R r) { return Cell(r.device->driver); }},
    {"bus_id", kDevice, false, [](R r) { return Cell(r.device->bus_id); }},
    {"utilization_ratio", kDevice, true, [](R r) { return Cell(r.device->utilization_ratio); }},
    {"utilization_basis", kDevice, true,
     [](R r) {
       return BasisCell(r.device->utilization_ratio.has_value(), r.device->utilization_basis,
                        *r.device);
     }},
    {"awake_ratio", kDevice, true, [](R r) { return Cell(AwakeRatio(*r.device)); }},
    {"memory_used_bytes", kDevice, true,
     [](R r) { return Cell(MainMemory(*r.device).used_bytes); }},
    {"memory_basis", kDevice, true,
     [](R r) {
       const Memory memory = MainMemory(*r.device);
       return BasisCell(memory.used_bytes.has_value(), memory.basis, *r.device);
     }},
    {"memory_total_bytes", kDevice, true,
     [](R r) { return Cell(MainMemory(*r.device).total_bytes); }},
    {"memory_location", kDevice, false,
     [](R r) { return Cell(Name(MainMemory(*r.device).location)); }},
    {"power_watts", kDevice, true, [](R r) { return Cell(r.device->power_watts); }},
    {"power_ratio", kDevice, false, [](R r) { return Cell(r.device->power_ratio); }},
    {"energy_joules", kDevice, false, [](R r) { return Cell(r.device->energy_joules); }},
    {"frequency_hertz", kDevice, true, [](R r) { return Cell(MainHertz(*r.device)); }},
    {"temperature_celsius", kDevice, true,
     [](R r) { return Cell(Highest(r.device->temperatures_celsius)); }},
    {"engine", kEngine, false, [](R r) { return Cell(r.engine->name); }},
    {"engine_busy_ratio", kEngine, false, [](R r) { return Cell(std::optional(r.engine->ratio)); }},
    {"pid", kProcess, true, [](R r) { return Cell(r.process->pid); }},
    {"user", kProcess, true, [](R r) { return Cell(r.process->user); }},
    {"process", kProcess, true, [](R r) { return Cell(r.process->labels.process); }},
    {"script", kProcess, true, [](R r) { return Cell(r.process->script); }},
    {"namespace", kProcess, true, [](R r) { return Cell(r.process->labels.kubernetes_namespace); }},
    {"pod", kProcess, true, [](R r) { return Cell(r.process->labels.pod); }},
    {"container", kProcess, true, [](R r) { return Cell(r.process->labels.container); }},
    {"tag", kProcess, false, [](R r) { return Cell(r.process->labels.tag); }},
    {"executions_per_second", kProcess, false,
     [](R r) { return Cell(SumOfRates(r.process->runtime.executions)); }},
    {"models_loaded", kUse, false, [](R r) { return Cell(r.use->models_loaded); }},
    {"process_busy_ratio", kUse, true, ProcessLoad},
    {"process_memory_bytes", kUse, true, [](R r) { return Cell(MainBytes(*r.use, *r.device)); }},
    {"process_cpu_ratio", kProcess, true, [](R r) { return Cell(r.process->cpu_ratio); }},
    {"process_resident_bytes", kProcess, false,
     [](R r) { return Cell(r.process->resident_bytes); }},
    {"hostname", kHost, false, [](R r) { return Cell(r.host->hostname); }},
    {"host_cpu_busy_ratio", kHost, true, [](R r) { return Cell(r.host->cpu_busy_ratio); }},
    {"host_memory_used_bytes", kHost, true, [](R r) { return Cell(UsedBytes(*r.host)); }},
    {"host_memory_total_bytes", kHost, true, [](R r) { return Cell(r.host->memory_total_bytes); }},
    {"host_dram_bytes_per_second", kHost, false,
     [](R r) { return Cell(SumOfRates(r.host->dram_transferred_bytes)); }},
    {"host_package_watts", kHost, false,
     [](R r) { return Cell(RateOf(r.host->package_energy_joules)); }},
    {"host_cpu_watts", kHost, false, [](R r) { return Cell(RateOf(r.host->cpu_energy_joules)); }},
    {"host_dram_transfers_per_second", kHost, false,
     [](R r) { return Cell(r.host->dram_transfers_per_second); }},
    {"host_thermal_pressure", kHost, false, [](R r) { return Cell(r.host->thermal_pressure); }},
};

// Appends a copy of `row` for each process on its device, or `row` itself if there is none.
void SplitByProcess(CsvRow row, std::vector<CsvRow>& rows) {
  for (const Process& process : row.snapshot->processes) {
    for (const DeviceUse& use : process.devices) {
      if (use.device != row.device->name) continue;
      row.process = &process;
      row.use = &use;
      rows.push_back(row);
    }
  }
  if (row.process == nullptr) rows.push_back(row);
}

}  // namespace

std::string CsvText(std::string_view text) {
  std::string cell(text);
  // Spreadsheets run such text as a formula, even after spaces or after splitting at a semicolon.
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text).substr(0, 1);
  if (start.find_first_of("=+-@") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

absl::StatusOr<CsvLayout> CsvLayout::Parse(std::string_view fields) {
  CsvLayout layout;
  for (const std::string_view field : absl::StrSplit(fields, ',', absl::SkipWhitespace())) {
    const std::string_view name = absl::StripAsciiWhitespace(field);
    const auto* const column =
        absl::c_find_if(kColumns, [&](const Column& known) { return known.name == name; });
    if (column == std::end(kColumns)) {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no field '", name, "'. --fields=help lists the names"));
    }
    layout.columns_.push_back(column - std::begin(kColumns));
  }
  if (!layout.columns_.empty()) return layout;
  for (size_t i = 0; i < std::size(kColumns); ++i) {
    if (kColumns[i].by_default) layout.columns_.push_back(i);
  }
  return layout;
}

std::string CsvLayout::Help() {
  std::vector<std::string> names;
  for (const Column& column : kColumns) {
    names.push_back(absl::StrCat(column.name, column.by_default ? "*" : ""));
  }
  return "Fields (* marks the defaults):\n" + Wrap("  ", names, " ");
}

std::string CsvLayout::Header() const {
  const auto name = [](std::string* out, size_t column) { *out += kColumns[column].name; };
  return absl::StrJoin(columns_, ",", name) + "\n";
}

std::string CsvLayout::Rows(const Snapshot& snapshot) const {
  std::set<Subject> subjects;
  for (const size_t column : columns_) subjects.insert(kColumns[column].subject);
  const bool by_process = subjects.contains(kProcess) || subjects.contains(kUse);
  const bool by_engine = subjects.contains(kEngine);
  const bool by_device = by_engine || subjects.contains(kDevice) || subjects.contains(kUse);

  const CsvRow sample{.snapshot = &snapshot, .host = snapshot.host ? &*snapshot.host : nullptr};
  std::vector<CsvRow> rows;
  std::map<std::string, std::vector<ClassLoad>> loads;  // Rows point into these.
  for (const Device& device : snapshot.devices) {
    if (!by_device) break;
    if (by_engine) loads[device.name] = LoadByClass(device.engines);
    const std::vector<ClassLoad>& engines = loads[device.name];
    for (size_t i = 0; i < std::max<size_t>(engines.size(), 1); ++i) {
      const CsvRow row{&snapshot, sample.host, &device, engines.empty() ? nullptr : &engines[i]};
      by_process ? SplitByProcess(row, rows) : rows.push_back(row);
    }
  }
  for (const Process& process : snapshot.processes) {
    const bool listed = absl::c_any_of(
        process.devices, [&](const DeviceUse& use) { return loads.contains(use.device); });
    if (by_process && !listed) rows.emplace_back(sample).process = &process;
  }
  if (rows.empty()) rows.push_back(sample);

  std::string text;
  for (const CsvRow& row : rows) {
    const std::string line = absl::StrJoin(columns_, ",", [&](std::string* out, size_t column) {
      if (HasSubject(row, kColumns[column].subject)) *out += kColumns[column].cell(row);
    });
    absl::StrAppend(&text, line.empty() ? "\"\"" : line, "\n");  // Readers skip an empty line.
  }
  return text;
}

}  // namespace accelstat
