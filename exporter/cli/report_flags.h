// The input and output flags that `run` and `report` share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

// Returns `flags` followed by the report flags.
std::vector<FlagSpec> WithReportFlags(std::vector<FlagSpec> flags);

profiles::ReadOptions ProfileOptionsFromFlags();

using ReportRenderer = std::function<std::string(const Report&)>;

// Returns the renderer for --format, else for the extension of --output, else for a table. `stream`
// is the descriptor that the report goes to without --output.
absl::StatusOr<ReportRenderer> ReportRendererFromFlags(int stream);

// Fails if --output is the same file as `input`.
absl::Status CheckOutputIsNot(const std::string& input);

}  // namespace accelstat
