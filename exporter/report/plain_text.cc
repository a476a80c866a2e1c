#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "exporter/report/formats.h"
#include "exporter/report/sections.h"

namespace accelstat {
namespace {

constexpr size_t kMaxTerminalRows = 10;
constexpr size_t kColumnGap = 2;

std::string InCharset(std::string_view text, Charset charset) {
  if (charset == Charset::kUtf8) return std::string(text);
  return ForTerminal(absl::StrReplaceAll(text, {{"≥", ">="}, {"≤", "<="}, {"±", "+-"}, {"µ", "u"}}),
                     charset);
}

// Returns column widths that fit the screen. Only text columns shrink, the widest first.
std::vector<size_t> FitColumns(const std::vector<Heading>& columns,
                               const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(columns.size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(Columns(row[i]), widths[i], kScreenColumns);
    }
  }
  const size_t gaps = kColumnGap * (columns.size() - 1);
  while (std::accumulate(widths.begin(), widths.end(), gaps) > kScreenColumns) {
    size_t widest = 0;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (!columns[i].number && widths[i] > widths[widest]) widest = i;
    }
    if (widths[widest] <= 11) break;
    --widths[widest];
  }
  return widths;
}

std::string PlainTable(const Section& section, Charset charset) {
  if (section.rows.empty()) return "";
  std::vector<std::vector<std::string>> rows(1);
  for (const Heading& heading : section.columns)
    rows[0].push_back(absl::AsciiStrToUpper(heading.text));
  rows.insert(rows.end(), section.rows.begin(), section.rows.end());
  for (std::vector<std::string>& row : rows) {
    for (std::string& cell : row) cell = InCharset(cell, charset);
  }
  const std::vector<size_t> widths = FitColumns(section.columns, rows);
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += (section.columns[i].number ? AlignRight : AlignLeft)(row[i], widths[i]);
      line.append(kColumnGap, ' ');
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace

std::string SectionsAsText(std::string_view verdict, const std::vector<Section>& sections,
                           Charset charset) {
  std::string text = absl::StrCat("Verdict: ", InCharset(verdict, charset), "\n");
  for (const Section& section : sections) {
    text += "\n";
    if (!section.title.empty()) text += InCharset(section.title, charset) + ":\n";
    text += PlainTable(section, charset);
    for (const std::string& sentence : section.sentences) {
      text += Wrap("", absl::StrSplit(InCharset(sentence, charset), ' '), " ");
    }
  }
  return text;
}

std::string ToPlainText(const Report& report, Charset charset) {
  std::vector<Section> sections = RunSections(report);
  for (Section& one : ProfileSections(report, kMaxTerminalRows)) sections.push_back(std::move(one));
  return SectionsAsText(report.verdict, sections, charset);
}

}  // namespace accelstat
