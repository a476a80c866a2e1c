#include "exporter/cli/report_flags.h"

#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "gflags/gflags.h"
#include "util/status.h"

DEFINE_string(output, "", "Save the report. The extension sets the format: .json, .csv or .html.");
DEFINE_string(profile_device, "",
              "CPU, GPU, NPU or MPS, for profiles that name no device (OpenVINO, PyTorch).");
DEFINE_string(expect, "",
              "Exit with 3 if the command did not use this device, or 4 if that is unknown. "
              "Examples: npu, gpu, ane0, or npu:50 for busy at least half of the time.");
DEFINE_string(max_cpu_share, "",
              "Exit with 3 if more of the profile's operator time is on the CPU, or 4 if that is "
              "unknown.");
DEFINE_string(phase, "",
              "Base the verdict and --expect on this phase alone. A command starts a phase by "
              "appending the line NAME, or NAME COUNT for COUNT inferences, to the file "
              "$ACCELSTAT_PHASES.");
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

std::vector<FlagSpec> WithQuestionFlags(std::vector<FlagSpec> flags) {
  flags.insert(flags.begin(),
               {{"expect", "DEVICE[:PERCENT]"}, {"max_cpu_share", "PERCENT"}, {"phase", "NAME"}});
  return flags;
}

absl::StatusOr<Questions> QuestionsFromFlags() {
  Questions questions{.phase = FLAGS_phase};
  if (!FLAGS_expect.empty()) {
    const absl::Status status = Store(Expectation::Parse(FLAGS_expect), questions.expectation);
    if (!status.ok()) return BadFlag("expect", status.message());
  }
  if (!FLAGS_max_cpu_share.empty()) {
    double percent = 0;
    if (!absl::SimpleAtod(absl::StripSuffix(FLAGS_max_cpu_share, "%"), &percent) ||
        !(percent >= 0 && percent <= 100)) {
      return BadFlag("max_cpu_share", "expected a percentage from 0 to 100");
    }
    questions.max_cpu_share = percent / 100;
  }
  return questions;
}

profiles::ReadOptions ProfileOptionsFromFlags() { return {.device = FLAGS_profile_device}; }

absl::StatusOr<OutputFormat> OutputFormatFromFlags(int stream) {
  const bool to_file = !FLAGS_output.empty() && FLAGS_output != "-";
  std::string format = FLAGS_format;
  if (format.empty()) {
    format =
        to_file ? absl::AsciiStrToLower(FLAGS_output.substr(FLAGS_output.rfind('.') + 1)) : "table";
    if (format == "htm") format = "html";
    if (format == "txt") format = "table";
  }
  if (format == "json") return OutputFormat{OutputFormat::kJson};
  if (format == "csv") return OutputFormat{OutputFormat::kCsv};
  if (format == "html") return OutputFormat{OutputFormat::kHtml};
  if (format == "table") {
    return OutputFormat{OutputFormat::kTable, to_file ? Charset::kUtf8 : OutputCharset(stream)};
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
