// Opens the files that users bring to `run` and `report`, each told by its content.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

// Of a recording, an operator profile, or a report that was saved as JSON or HTML.
absl::StatusOr<Report> ReportOnFile(const std::string& path, const profiles::ReadOptions& options);

// Adds the profile that a command has written since `start`. `pattern` is its path, a shell pattern
// or, since ONNX Runtime adds the time to the name, the start of its path.
absl::Status AddProfile(const std::string& pattern, absl::Time start,
                        const profiles::ReadOptions& options, Report& report);

}  // namespace accelstat
