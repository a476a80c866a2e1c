// Reads the input files of `report` and `diff`. The content of a file determines its format.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

// Returns the report for a recording, an operator profile, or a saved JSON or HTML report.
absl::StatusOr<Report> ReportOnFile(const std::string& path, const profiles::ReadOptions& options);

// Returns one report for several files, whose profiles and logs are merged. At most one of the
// files may be a recording or the report of a run.
absl::StatusOr<Report> ReportOnFiles(const std::vector<std::string>& paths,
                                     const profiles::ReadOptions& options);

}  // namespace accelstat
