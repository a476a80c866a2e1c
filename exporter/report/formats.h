// The text, CSV and HTML formats of a report. The JSON format is in report.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exporter/report/report.h"
#include "exporter/views/layout.h"

namespace accelstat {

// Returns text that fits the screen, except for the first line: the verdict is never wrapped.
std::string ToPlainText(const Report& report, Charset charset);

// Returns a header and a row per result, whose first cell names the kind of row. See docs/run.md.
std::string ToCsv(const Report& report);

// Returns a self-contained page that also embeds the JSON. Only its timelines need JavaScript.
std::string ToHtml(const Report& report);

// Appears near the start of every HTML report. See exporter/web/report.html.
inline constexpr std::string_view kHtmlReportMarker = R"(content="accelstat report")";

// Returns the JSON embedded in an HTML report, which may be truncated, or nullopt for other text.
std::optional<std::string_view> ExtractJson(std::string_view text);

}  // namespace accelstat
