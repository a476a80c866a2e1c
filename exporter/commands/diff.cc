#include <unistd.h>

#include "exporter/analysis/compare.h"
#include "exporter/analysis/files.h"
#include "exporter/cli/output_file.h"
#include "exporter/cli/report_flags.h"
#include "exporter/commands/commands.h"
#include "gflags/gflags.h"

DECLARE_string(output);

namespace accelstat {
namespace {

absl::Status WriteComparison(const Operands& operands) {
  const absl::StatusOr<OutputFormat> format = OutputFormatFromFlags(STDOUT_FILENO);
  if (!format.ok()) return format.status();
  for (const std::string& input : operands) {
    if (absl::Status status = CheckOutputIsNot(input); !status.ok()) return status;
  }
  absl::StatusOr<OutputFile> file = OutputFile::Open(FLAGS_output.empty() ? "-" : FLAGS_output);
  if (!file.ok()) return file.status();
  const absl::StatusOr<Report> before = ReportOnFile(operands[0], ProfileOptionsFromFlags());
  if (!before.ok()) return before.status();
  const absl::StatusOr<Report> after = ReportOnFile(operands[1], ProfileOptionsFromFlags());
  if (!after.ok()) return after.status();
  return file->Append(format->Render(Compare(operands[0], *before, operands[1], *after)));
}

}  // namespace

CliCommand DiffCommand() {
  return {.name = "diff",
          .summary = "Compare two saved reports or profiles: time, placement, memory, energy.",
          .operands = {"BEFORE AFTER", 2, 2},
          .flags = WithReportFlags({}),
          .examples = {"accelstat diff before.json after.json",
                       "accelstat diff --output=diff.html before.json after.json"},
          .run = WriteComparison};
}

}  // namespace accelstat
