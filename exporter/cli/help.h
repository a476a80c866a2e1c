// The text of --help.
#pragma once

#include <span>
#include <string>

#include "exporter/cli/command.h"

namespace accelstat {

std::string GeneralHelp(std::span<const CliCommand> commands);
std::string CommandHelp(const CliCommand& command);

}  // namespace accelstat
