// What a command of the binary consists of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace accelstat {

struct FlagUse {
  std::string_view name;                // As given to gflags' DEFINE.
  std::string_view value;               // A word for its value in the help. Empty for a switch.
  const char* default_value = nullptr;  // These two where this command has its own.
  const char* description = nullptr;
};

// The arguments that are no flags.
using Operands = std::vector<std::string>;

struct OperandUse {
  std::string_view usage;
  size_t least = 0;
  size_t most = 0;
  bool end_flags = false;  // The first does, as `--` would.
};

// An error that ends us with `exit_status`, or OK for 0. An empty message is not printed.
absl::Status WithExitStatus(absl::Status error, int exit_status);
int ExitStatusOf(const absl::Status& status);

struct CliCommand {
  std::string_view name;
  std::string_view summary;
  OperandUse operands;
  std::vector<FlagUse> flags;
  std::vector<std::string_view> examples;
  // Runs with the flags set. InvalidArgument means a wrong call, and any other error a failure.
  absl::Status (*run)(const Operands&) = nullptr;
};

}  // namespace accelstat
