#include <unistd.h>

#include "exporter/analysis/files.h"
#include "exporter/cli/output_file.h"
#include "exporter/cli/report_flags.h"
#include "exporter/commands/commands.h"
#include "gflags/gflags.h"

DECLARE_string(output);

namespace accelstat {
namespace {

absl::Status WriteReport(const Operands& operands) {
  const absl::StatusOr<ReportRenderer> render = ReportRendererFromFlags(STDOUT_FILENO);
  if (!render.ok()) return render.status();
  if (absl::Status status = CheckOutputIsNot(operands.front()); !status.ok()) return status;
  absl::StatusOr<OutputFile> file = OutputFile::Open(FLAGS_output.empty() ? "-" : FLAGS_output);
  if (!file.ok()) return file.status();
  const absl::StatusOr<Report> report = ReportOnFile(operands.front(), ProfileOptionsFromFlags());
  return report.ok() ? file->Append((*render)(*report)) : report.status();
}

}  // namespace

CliCommand ReportCommand() {
  return {.name = "report",
          .summary = "Summarise an operator profile, a recording or a saved report.",
          .operands = {"FILE", 1, 1},
          .flags = WithReportFlags({}),
          .examples = {"accelstat report onnxruntime_profile.json",
                       "accelstat report --output=run.html run.jsonl"},
          .run = WriteReport};
}

}  // namespace accelstat
