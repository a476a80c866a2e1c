// The commands, each defined in the file of its name.
#pragma once

#include "exporter/cli/command.h"

namespace accelstat {

CliCommand ShowCommand();
CliCommand ServeCommand();
CliCommand TopCommand();
CliCommand RecordCommand();
CliCommand DoctorCommand();

}  // namespace accelstat
