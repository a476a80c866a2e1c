#include "exporter/cli/report_flags.h"

#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/report/formats.h"
#include "gflags/gflags.h"

DEFINE_string(output, "", "Save the report. The extension sets the format: .json, .csv or .html.");
DEFINE_string(profile_device, "", "CPU, GPU or NPU, for profiles that name no device (OpenVINO).");
DECLARE_string(format);

namespace accelstat {

std::vector<FlagSpec> WithReportFlags(std::vector<FlagSpec> flags) {
  flags.insert(flags.end(),
               {{"output", "FILE"},
                {"format", "FORMAT", "", "table, json, csv or html. Overrides the file extension."},
                {"overwrite", ""},
                {"profile_device", "NAME"}});
  return flags;
}

profiles::ReadOptions ProfileOptionsFromFlags() { return {.device = FLAGS_profile_device}; }

absl::StatusOr<ReportRenderer> ReportRendererFromFlags(int stream) {
  const bool to_file = !FLAGS_output.empty() && FLAGS_output != "-";
  std::string format = FLAGS_format;
  if (format.empty()) {
    format =
        to_file ? absl::AsciiStrToLower(FLAGS_output.substr(FLAGS_output.rfind('.') + 1)) : "table";
    if (format == "htm") format = "html";
    if (format == "txt") format = "table";
  }
  if (format == "json") return [](const Report& report) { return ToJson(report); };
  if (format == "csv") return ToCsv;
  if (format == "html") return ToHtml;
  if (format == "table") {
    return [charset = to_file ? Charset::kUtf8 : OutputCharset(stream)](const Report& report) {
      return ToPlainText(report, charset);
    };
  }
  if (!FLAGS_format.empty()) return BadFlag("format", "expected table, json, csv or html");
  return BadFlag("output", "use the extension .json, .csv, .html or .txt, or add --format");
}

absl::Status CheckOutputIsNot(const std::string& input) {
  struct stat in {};
  struct stat out {};
  const bool exist = stat(input.c_str(), &in) == 0 && stat(FLAGS_output.c_str(), &out) == 0;
  const bool same = exist
                        ? in.st_dev == out.st_dev && in.st_ino == out.st_ino && S_ISREG(in.st_mode)
                        : input == FLAGS_output && !input.empty() && input != "-";
  return same ? BadFlag("output", "the report would overwrite the input file") : absl::OkStatus();
}

}  // namespace accelstat
