// Parses the command line. gflags' own parser is not used because it reorders arguments, accepts
// every command's flags, and exits with the wrong status.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"

namespace accelstat {

struct Invocation {
  const CliCommand* command = nullptr;
  bool command_named = false;  // If false, `command` is the default: the first one.
  Operands operands;
  bool wants_help = false;
  bool wants_version = false;
};

// Selects the command and sets its flags from ACCELSTAT_* variables and from `arguments`, which
// take precedence and exclude the program name. All errors are InvalidArgument.
absl::StatusOr<Invocation> ParseArguments(std::span<const std::string_view> arguments,
                                          std::span<const CliCommand> commands);

// Returns the usage error for a flag with an invalid value.
absl::Status BadFlag(const char* name, std::string_view cause);

}  // namespace accelstat
