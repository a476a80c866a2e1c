// The HTML pages. cmake/embed_page.cmake builds them from the files in this folder.
#pragma once

#include <string_view>

namespace accelstat {

std::string_view LivePage();

// Returns the report template, with HTML comments as placeholders.
std::string_view ReportPage();

}  // namespace accelstat
