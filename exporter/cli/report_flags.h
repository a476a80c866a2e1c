// The flags that say how a report is read and written, which `run` and `report` share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"
#include "exporter/report/report.h"
#include "profiles/reader.h"

namespace accelstat {

// `own`, followed by the flags of this file.
std::vector<FlagUse> WithReportFlags(std::vector<FlagUse> own);

profiles::ReadOptions ProfileOptionsFromFlags();

using ReportRenderer = std::function<std::string(const Report&)>;

// By --format, else by the ending of --output, else a table. `stream` is where it goes without
// --output.
absl::StatusOr<ReportRenderer> ReportRendererFromFlags(int stream);

// Fails if --output is the same file as `input`, which it would destroy.
absl::Status CheckOutputIsNot(const std::string& input);

}  // namespace accelstat
