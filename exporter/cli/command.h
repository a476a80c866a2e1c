// The description of a subcommand: its flags, operands, help and entry point.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace accelstat {

struct FlagSpec {
  std::string_view name;                // As given to gflags' DEFINE.
  std::string_view value;               // The value's placeholder in --help. Empty for a switch.
  const char* default_value = nullptr;  // Overrides the flag's default for this command.
  const char* description = nullptr;    // Overrides the flag's help for this command.
  bool repeatable = false;              // The flag's value has a line for each time it is given.
};

// The positional arguments.
using Operands = std::vector<std::string>;

struct OperandSpec {
  std::string_view usage;
  size_t min_count = 0;
  size_t max_count = 0;
  bool end_flags = false;  // Whether the first operand ends the flags, as `--` does.
};

// Attaches `exit_status` to `error`. Returns OK for status 0. An empty message is not printed.
absl::Status WithExitStatus(absl::Status error, int exit_status);
int ExitStatusOf(const absl::Status& status);

struct CliCommand {
  std::string_view name;
  std::string_view summary;
  OperandSpec operands;
  std::vector<FlagSpec> flags;
  std::vector<std::string_view> examples;
  // Runs the command after its flags are set. InvalidArgument means a usage error.
  absl::Status (*run)(const Operands&) = nullptr;
};

// These return the text of --help.
std::string GeneralHelp(std::span<const CliCommand> commands);
std::string CommandHelp(const CliCommand& command);

}  // namespace accelstat
