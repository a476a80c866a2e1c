// The subcommands. Each is defined in the file with its name.
#pragma once

#include "exporter/cli/command.h"

namespace accelstat {

CliCommand ShowCommand();
CliCommand ServeCommand();
CliCommand TopCommand();
CliCommand RunCommand();
CliCommand RecordCommand();
CliCommand ReportCommand();
CliCommand DiffCommand();
CliCommand DoctorCommand();

}  // namespace accelstat
