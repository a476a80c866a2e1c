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
  const absl::StatusOr<OutputFormat> format = OutputFormatFromFlags(STDOUT_FILENO);
  if (!format.ok()) return format.status();
  const absl::StatusOr<Questions> questions = QuestionsFromFlags();
  if (!questions.ok()) return questions.status();
  for (const std::string& input : operands) {
    if (absl::Status status = CheckOutputIsNot(input); !status.ok()) return status;
  }
  absl::StatusOr<OutputFile> file = OutputFile::Open(FLAGS_output.empty() ? "-" : FLAGS_output);
  if (!file.ok()) return file.status();
  absl::StatusOr<Report> report = ReportOnFiles(operands, ProfileOptionsFromFlags());
  if (!report.ok()) return report.status();
  absl::Status status = AnswerQuestions(*questions, *report);
  if (status.ok()) status = file->Append(format->Render(*report));
  if (!status.ok()) return status;
  return WithExitStatus(absl::UnknownError(""), GateStatus(*questions, *report));
}

}  // namespace

CliCommand ReportCommand() {
  return {.name = "report",
          .summary = "Summarise operator profiles and logs, a recording or a saved report.",
          .operands = {"FILE...", 1, SIZE_MAX},
          .flags = WithReportFlags(WithQuestionFlags({})),
          .examples = {"accelstat report onnxruntime_profile.json",
                       "accelstat report --max_cpu_share=5 profile.json runtime.log",
                       "accelstat report --output=run.html run.jsonl"},
          .run = WriteReport};
}

}  // namespace accelstat
