// Reads the input files of `run` and `report`. The content of a file determines its format.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

// Returns the report for a recording, an operator profile, or a saved JSON or HTML report.
absl::StatusOr<Report> ReportOnFile(const std::string& path, const profiles::ReadOptions& options);

// Adds the profile that a command wrote after `start`. `pattern` is a path, a glob, or a path
// prefix (ONNX Runtime appends a timestamp to the file name).
absl::Status AddProfile(const std::string& pattern, absl::Time start,
                        const profiles::ReadOptions& options, Report& report);

}  // namespace accelstat
