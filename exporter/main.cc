#include <unistd.h>

#include <string_view>
#include <system_error>
#include <vector>

#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/commands/commands.h"
#include "platform/os/native.h"

namespace accelstat {
namespace {

absl::Status RunCommandOf(const Invocation& invocation) {
  try {
    return invocation.command->run(invocation.operands);
  } catch (const std::system_error& error) {
    // std::thread reports a limit on threads only by throwing.
    if (error.code() != std::errc::resource_unavailable_try_again) throw;
    return absl::UnavailableError(
        "cannot start a thread. Raise ulimit -u, or the container's limit on processes");
  }
}

absl::Status Run(const std::vector<std::string_view>& arguments) {
  const CliCommand commands[] = {ShowCommand(),   ServeCommand(),  TopCommand(),  RunCommand(),
                                 RecordCommand(), ReportCommand(), DiffCommand(), DoctorCommand()};
  const absl::StatusOr<Invocation> invocation = ParseArguments(arguments, commands);
  if (!invocation.ok()) return invocation.status();
  if (invocation->wants_version) return Print("accelstat " ACCELSTAT_VERSION "\n");
  if (!invocation->wants_help) return RunCommandOf(*invocation);
  return Print(invocation->command_named ? CommandHelp(*invocation->command)
                                         : GeneralHelp(commands));
}

}  // namespace
}  // namespace accelstat

int main(int argc, char** argv) {
  if (geteuid() != getuid() || getegid() != getgid()) {
    accelstat::PrintMessage(
        "refusing to run setuid or setgid, because flags can read or run any file");
    return 1;
  }
  accelstat::native::ShelveCapabilities();
  accelstat::native::KeepHeapSmall();
  const absl::Status status = accelstat::Run({argv + (argc > 0 ? 1 : 0), argv + argc});
  if (!status.message().empty()) accelstat::PrintMessage(status.message());
  return accelstat::ExitStatusOf(status);
}
