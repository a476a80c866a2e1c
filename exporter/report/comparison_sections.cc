#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "exporter/report/comparison.h"
#include "exporter/report/figures.h"
#include "exporter/report/phrases.h"
#include "exporter/report/sections.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

constexpr size_t kMaxTerminalOperators = 10;
constexpr size_t kMaxHtmlOperators = 2000;

NumberFormat FormatOfUnit(std::string_view unit) {
  if (unit == "seconds") return Seconds;
  if (unit == "bytes") return ByteSize;
  if (unit == "joules") return SmallJoules;
  if (unit == "ratio") return [](double ratio) { return Percent(ratio); };
  return [](double count) { return absl::StrFormat("%.0f", count); };
}

Section FilesSection(const Comparison& comparison) {
  Section section;
  for (const std::string& warning : comparison.warnings) {
    section.sentences.push_back("Warning: " + warning);
  }
  for (const ComparedFile* side : {&comparison.before, &comparison.after}) {
    section.sentences.push_back(absl::StrCat(side == &comparison.before ? "Before" : "After", " (",
                                             side->file, "): ", side->verdict));
  }
  return section;
}

Section FigureSection(const Comparison& comparison) {
  Section section{.columns = {{"Figure"}, {"Before", true}, {"After", true}, {"Change", true}}};
  for (const ComparedFigure& one : comparison.figures) {
    section.rows.push_back({one.label, FormatValue(one.before, one.unit),
                            FormatValue(one.after, one.unit), FormatChange(one)});
  }
  const auto shows = [&](std::string_view start) {
    return absl::c_any_of(section.rows, [&](const Strings& row) {
      return row[1].starts_with(start) || row[2].starts_with(start) || row[3].starts_with(start);
    });
  };
  if (shows("~") || shows("≥")) section.sentences.emplace_back("~ an estimate. ≥ a lower bound.");
  if (shows("unclear")) {
    section.sentences.emplace_back("A change is unclear if the figures may be off by as much.");
  }
  return section;
}

Section OperatorSection(const Comparison& comparison, bool moved, size_t max_rows) {
  Section section{.title = moved ? "Operators that moved, came or went"
                                 : "Operators that stayed, by their change",
                  .columns = {{"Operator"},
                              {"Was on"},
                              {"Now on"},
                              {"Before", true},
                              {"After", true},
                              {"Change", true}}};
  size_t rows = 0;
  for (const ComparedOperator& one : comparison.operators) {
    const std::optional<double> before = one.before.value_or(OperatorUse()).seconds;
    const std::optional<double> after = one.after.value_or(OperatorUse()).seconds;
    const bool same = one.status == "kept" && before == after;
    if (moved == (one.status == "kept") || same || ++rows > max_rows) continue;
    const double change = after.value_or(0) - before.value_or(0);
    section.rows.push_back(
        {one.type, FormatPlacement(one.before), FormatPlacement(one.after),
         before ? Seconds(*before) : "-", after ? Seconds(*after) : "-",
         before || after ? (change < 0 ? "-" : "+") + Seconds(std::abs(change)) : "-"});
  }
  if (rows > max_rows) {
    section.sentences = {absl::StrCat(rows - max_rows, " more rows are in the CSV and JSON.")};
  }
  return section;
}

std::vector<Section> ComparisonSections(const Comparison& comparison, size_t max_operators) {
  std::vector<Section> sections = {FilesSection(comparison), FigureSection(comparison),
                                   OperatorSection(comparison, /*moved=*/true, max_operators),
                                   OperatorSection(comparison, /*moved=*/false, max_operators)};
  std::erase_if(sections, [](const Section& s) { return s.rows.empty() && s.sentences.empty(); });
  return sections;
}

}  // namespace

std::string FormatValue(const std::optional<ComparedValue>& value, std::string_view unit) {
  if (!value) return "-";
  if (!value->value) return value->text;
  const Figure figure{*value->value, value->estimate ? Attribution::kEstimate : Attribution::kOwn,
                      value->spread};
  return FormatFigure(figure, FormatOfUnit(unit), value->unseen ? "≥" : "");
}

std::string FormatChange(const ComparedFigure& figure) {
  if (figure.within_spread) return "unclear";
  // A share of a share is easy to misread.
  if (!figure.change || figure.unit == "ratio") return "";
  if (*figure.change == 0) return "0%";
  const auto is_rough = [](const ComparedValue& side) { return side.estimate || side.unseen; };
  return absl::StrCat(is_rough(*figure.before) || is_rough(*figure.after) ? "about " : "",
                      *figure.change < 0 ? "-" : "+", Percent(std::abs(*figure.change)));
}

std::string FormatPlacement(const std::optional<OperatorUse>& use) {
  if (!use) return "-";
  Strings parts;
  for (const auto& [device, nodes] : use->nodes) {
    parts.push_back(absl::StrCat(absl::StripSuffix(device, "ExecutionProvider"), " ", nodes));
  }
  return absl::StrJoin(parts, ", ");
}

std::string ToPlainText(const Comparison& comparison, Charset charset) {
  return SectionsAsText(comparison.verdict, ComparisonSections(comparison, kMaxTerminalOperators),
                        charset);
}

std::string ToHtml(const Comparison& comparison) {
  return SectionsAsHtml(comparison.verdict, ComparisonSections(comparison, kMaxHtmlOperators), {},
                        ToJson(comparison));
}

}  // namespace accelstat
