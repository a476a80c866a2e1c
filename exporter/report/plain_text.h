// A report for the terminal.
#pragma once

#include <string>

#include "exporter/report/report.h"
#include "exporter/views/layout.h"

namespace accelstat {

// The verdict is its first line, however long. The others fit the screen.
std::string ToPlainText(const Report& report, Charset charset);

}  // namespace accelstat
