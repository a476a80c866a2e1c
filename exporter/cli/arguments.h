// Walks the command line. gflags' own parser will not do: it reorders arguments, accepts every
// command's flags, and exits with the wrong status.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/cli/command.h"

namespace accelstat {

struct Invocation {
  const CliCommand* command = nullptr;
  bool command_named = false;  // Otherwise it is the first command, by default.
  Operands operands;
  bool wants_help = false;
  bool wants_version = false;
};

// Picks the command and sets its flags, first from ACCELSTAT_* variables and then from
// `arguments`, which lack the program's name. Every error is an InvalidArgument.
absl::StatusOr<Invocation> ParseArguments(std::span<const std::string_view> arguments,
                                          std::span<const CliCommand> commands);

// The error for a flag whose value was set but makes no sense.
absl::Status BadFlag(const char* name, std::string_view why);

}  // namespace accelstat
