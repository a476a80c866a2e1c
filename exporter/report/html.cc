#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "exporter/report/figures.h"
#include "exporter/report/formats.h"
#include "exporter/report/sections.h"
#include "exporter/web/page.h"

namespace accelstat {
namespace {

// Browsers get slow with many more rows.
constexpr size_t kMaxHtmlRows = 2000;

constexpr std::string_view kDataStart = R"(<script id="report" type="application/json">)";

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

// On a narrow screen, a cell shows its column's heading as a label. fillRow() in web/table.js makes
// the same cells.
std::string HtmlCell(const Heading& column, std::string_view text) {
  constexpr size_t kLongestUnbroken = 20;
  const char* const kind = column.number                    ? R"( class="number")"
                           : text.size() > kLongestUnbroken ? R"( class="long")"
                                                            : "";
  return absl::StrCat("<td", kind, R"( data-label=")", EscapeHtml(column.text), R"(">)",
                      EscapeHtml(text), "</td>");
}

std::string HtmlTable(const Section& section) {
  if (section.rows.empty()) return "";
  std::string html = R"(<div class="scrolling"><table><thead><tr>)";
  for (const Heading& column : section.columns) {
    absl::StrAppend(&html, column.number ? R"(<th class="number">)" : "<th>",
                    EscapeHtml(column.text), "</th>");
  }
  html += "</tr></thead><tbody>\n";
  for (const std::vector<std::string>& row : section.rows) {
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) html += HtmlCell(section.columns[i], row[i]);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string HtmlSections(const std::vector<Section>& sections) {
  std::string html;
  for (const Section& section : sections) {
    html += "<section>\n";
    if (!section.title.empty())
      absl::StrAppend(&html, "<h2>", EscapeHtml(section.title), "</h2>\n");
    html += HtmlTable(section);
    for (const std::string& sentence : section.sentences) {
      absl::StrAppend(&html, "<p>", EscapeHtml(sentence), "</p>\n");
    }
    html += "</section>\n";
  }
  return html;
}

}  // namespace

std::string SectionsAsHtml(std::string_view verdict, const std::vector<Section>& first,
                           const std::vector<Section>& last, std::string_view json) {
  // In JSON, `<` occurs only inside strings, where it could end the script element.
  const std::string data = absl::StrReplaceAll(json, {{"<", "\\u003c"}});
  return absl::StrReplaceAll(ReportPage(),
                             {{"<!--verdict-->", EscapeHtml(verdict)},
                              {"<!--run-->", HtmlSections(first)},
                              {"<!--profile-->", HtmlSections(last)},
                              {"<!--data-->", absl::StrCat(kDataStart, data, "</script>")}});
}

std::string ToHtml(const Report& report) {
  std::vector<Section> last = ProfileSections(report, kMaxHtmlRows);
  if (report.machine) last.push_back({"Machine", {}, {}, {DescribeMachine(report)}});
  return SectionsAsHtml(report.verdict, RunSections(report), last, ToJson(report));
}

std::optional<std::string_view> ExtractJson(std::string_view text) {
  const size_t start = text.find(kDataStart);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + kDataStart.size());
  return text.substr(0, text.find('<'));
}

}  // namespace accelstat
