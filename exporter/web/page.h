// The pages. cmake/embed_page.cmake makes them of the files in this folder.
#pragma once

#include <string_view>

namespace accelstat {

std::string_view LivePage();

// With comments where a report's parts go.
std::string_view ReportPage();

}  // namespace accelstat
