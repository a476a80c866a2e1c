#include "exporter/report/comparison.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "exporter/views/csv.h"
#include "util/json_writer.h"

namespace accelstat {

void Fields(JsonWriter& io, const ComparedValue& value) {
  io.Field("value", value.value);
  io.Field("text", value.text);
  io.Flag("estimate", value.estimate);
  io.Field("spread", value.spread);
  io.Field("unseen", value.unseen);
}

void Fields(JsonWriter& io, const ComparedFigure& figure) {
  io.Field("figure", figure.figure);
  io.Field("phase", figure.phase);
  io.Field("device", figure.device);
  io.Field("unit", figure.unit);
  io.Field("before", figure.before);
  io.Field("after", figure.after);
  io.Field("change", figure.change);
  io.Flag("within_spread", figure.within_spread);
}

void Fields(JsonWriter& io, const OperatorUse& use) {
  io.Field("nodes", use.nodes);
  io.Field("seconds", use.seconds);
}

void Fields(JsonWriter& io, const ComparedOperator& one) {
  io.Field("type", one.type);
  io.Field("status", one.status);
  io.Field("before", one.before);
  io.Field("after", one.after);
}

void Fields(JsonWriter& io, const ComparedFile& file) {
  io.Field("file", file.file);
  io.Field("verdict", file.verdict);
  io.Field("machine", file.machine);
}

void Fields(JsonWriter& io, const Comparison& comparison) {
  io.Field(kDiffVersionField, 1);
  io.Field("accelstat_version", std::string_view(ACCELSTAT_VERSION));
  io.Field("verdict", comparison.verdict);
  io.Field("warnings", comparison.warnings);
  io.Field("before", comparison.before);
  io.Field("after", comparison.after);
  io.Field("figures", comparison.figures);
  io.Field("operators", comparison.operators);
}

namespace {

// The cells are ready for the CSV.
struct ComparisonCsvRow {
  std::string row;
  std::string name;
  std::string phase;
  std::string device;
  std::string unit;
  std::string before;
  std::string after;
  std::string change;
  std::string before_note;
  std::string after_note;
};

std::string NumberCell(std::optional<double> value) {
  return value ? absl::StrFormat("%.*g", *value < 1e6 ? 7 : 15, *value) : "";
}

std::string ValueCell(const std::optional<ComparedValue>& value) {
  if (!value) return "";
  return value->value ? NumberCell(value->value) : CsvText(value->text);
}

std::string NoteCell(const std::optional<ComparedValue>& value) {
  if (!value) return "";
  return value->estimate ? "estimate" : value->unseen ? "at_least" : "";
}

}  // namespace

std::string ToJson(const Comparison& comparison) { return JsonWriter::Write(comparison) + "\n"; }

std::string ToCsv(const Comparison& comparison) {
  std::string csv = "row,name,phase,device,unit,before,after,change,before_note,after_note\n";
  const auto add = [&](const ComparisonCsvRow& r) {
    csv += absl::StrJoin({r.row, r.name, r.phase, r.device, r.unit, r.before, r.after, r.change,
                          r.before_note, r.after_note},
                         ",");
    csv += '\n';
  };
  add({"verdict", CsvText(comparison.verdict)});
  for (const std::string& warning : comparison.warnings) add({"warning", CsvText(warning)});
  add({.row = "file",
       .before = CsvText(comparison.before.file),
       .after = CsvText(comparison.after.file),
       .before_note = CsvText(comparison.before.verdict),
       .after_note = CsvText(comparison.after.verdict)});
  for (const ComparedFigure& one : comparison.figures) {
    add({"figure", CsvText(one.figure), CsvText(one.phase), CsvText(one.device), one.unit,
         ValueCell(one.before), ValueCell(one.after), NumberCell(one.change), NoteCell(one.before),
         NoteCell(one.after)});
  }
  const auto seconds = [](const std::optional<OperatorUse>& use) {
    return use ? NumberCell(use->seconds) : "";
  };
  const auto placement = [](const std::optional<OperatorUse>& use) {
    return use ? CsvText(FormatPlacement(use)) : "";
  };
  for (const ComparedOperator& one : comparison.operators) {
    add({"operator_" + one.status, CsvText(one.type), "", "", "seconds", seconds(one.before),
         seconds(one.after), "", placement(one.before), placement(one.after)});
  }
  return csv;
}

}  // namespace accelstat
