// What a command of the binary consists of.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace accelstat {

struct FlagUse {
  std::string_view name;   // As given to gflags' DEFINE.
  std::string_view value;  // A word for its value in the help. Empty for a switch.
};

struct CliCommand {
  std::string_view name;
  std::string_view summary;
  std::vector<FlagUse> flags;
  std::vector<std::string_view> examples;
  // Runs with the flags set. InvalidArgument means a wrong call, and any other error a failure.
  absl::Status (*run)() = nullptr;
};

}  // namespace accelstat
