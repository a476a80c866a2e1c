// A report as CSV.
#pragma once

#include <string>

#include "exporter/report/report.h"

namespace accelstat {

// One header, and a row for each finding, whose first cell says what kind it is. See docs/run.md.
std::string ToCsv(const Report& report);

}  // namespace accelstat
