// Compares two reports, for `diff`.
#pragma once

#include <string_view>

#include "exporter/report/comparison.h"
#include "exporter/report/report.h"

namespace accelstat {

Comparison Compare(std::string_view before_file, const Report& before, std::string_view after_file,
                   const Report& after);

}  // namespace accelstat
