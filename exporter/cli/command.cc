#include "exporter/cli/command.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "exporter/views/layout.h"
#include "gflags/gflags.h"
#include "util/parse.h"

namespace accelstat {
namespace {

constexpr char kExitStatusPayload[] = "accelstat/exit_status";

}  // namespace

absl::Status WithExitStatus(absl::Status error, int exit_status) {
  if (exit_status == 0) return absl::OkStatus();
  error.SetPayload(kExitStatusPayload, absl::Cord(absl::StrCat(exit_status)));
  return error;
}

int ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return 0;
  const std::string given(status.GetPayload(kExitStatusPayload).value_or(absl::Cord()));
  return ParseInteger<int>(given).value_or(absl::IsInvalidArgument(status) ? 2 : 1);
}

std::string GeneralHelp(std::span<const CliCommand> commands) {
  std::string text =
      "accelstat shows whether your GPU or NPU is busy, and which processes use it.\n\n"
      "Usage: accelstat [COMMAND] [FLAGS]\n\nCommands:\n";
  for (const CliCommand& command : commands) {
    absl::StrAppendFormat(&text, "  %-8s%s\n", command.name, command.summary);
  }
  text += "\nExamples:\n";
  for (const CliCommand& command : commands) {
    absl::StrAppend(&text, "  ", command.examples.front(), "\n");
  }
  return text + "\nFor a command's flags: accelstat COMMAND --help. For the version: --version.\n";
}

std::string CommandHelp(const CliCommand& command) {
  std::string text = absl::StrCat("Usage: accelstat ", command.name, " [FLAGS]",
                                  command.operands.usage.empty() ? "" : " ", command.operands.usage,
                                  "\n\n", command.summary, "\n\nFlags:\n");
  for (const FlagSpec& flag : command.flags) {
    const gflags::CommandLineFlagInfo info =
        gflags::GetCommandLineFlagInfoOrDie(std::string(flag.name).c_str());
    std::vector<std::string> words = absl::StrSplit(
        flag.description != nullptr ? flag.description : info.description.c_str(), ' ');
    if (!flag.value.empty() && !info.default_value.empty()) {
      words.push_back(absl::StrCat("Default: ", info.default_value));
    }
    const std::string usage =
        absl::StrCat("--", flag.name, flag.value.empty() ? "" : "=", flag.value);
    text += Wrap(absl::StrFormat("  %-26s", usage), words, " ");
  }
  text += "\nExamples:\n";
  for (const std::string_view example : command.examples)
    absl::StrAppend(&text, "  ", example, "\n");
  return text + "\nEnvironment variables also set flags: ACCELSTAT_INTERVAL sets --interval.\n";
}

}  // namespace accelstat
