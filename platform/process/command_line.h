// Extracts the program and the script from a command line. The other arguments can hold secrets.
#pragma once

#include <string>
#include <string_view>

namespace accelstat {

struct Command {
  std::string program;  // The first argument, without its folder.
  std::string script;   // Empty unless the program is an interpreter and its script is certain.
};

// `text` is /proc/PID/cmdline, or its start: arguments that each end in a NUL.
Command ParseCommandLine(std::string_view text);

// Returns a command line in the same form, with only the interpreter and the script left.
std::string RedactCommandLine(std::string_view text);

}  // namespace accelstat
