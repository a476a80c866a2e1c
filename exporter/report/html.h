// A report as one HTML file that needs nothing else.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "exporter/report/report.h"

namespace accelstat {

// Near the start of each, as in exporter/web/report.html.
inline constexpr std::string_view kHtmlReportMark = R"(content="accelstat report")";

// Only its timelines need JavaScript. It holds the JSON form too.
std::string ToHtml(const Report& report);

// That form, or what is left of it. Nothing if `text` is no such file.
std::optional<std::string_view> JsonInHtml(std::string_view text);

}  // namespace accelstat
