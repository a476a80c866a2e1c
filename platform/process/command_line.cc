#include "platform/process/command_line.h"

#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "util/parse.h"

namespace accelstat {
namespace {

using Arguments = std::span<const std::string_view>;

struct Interpreter {
  std::string_view program;  // Without a version.
  std::string_view extensions;
  std::string_view code_options;  // The letters of the options that are followed by code.
};

constexpr Interpreter kInterpreters[] = {{"node", ".js .mjs .cjs .ts", "ep"},
                                         {"ruby", ".rb", "e"},
                                         {"perl", ".pl", "eE"},
                                         {"julia", ".jl", "eE"},
                                         {"java", ".jar", ""},
                                         {"bash", ".sh", "c"},
                                         {"sh", ".sh", "c"}};

// Python's options are known, so any name will do: launchers such as `vllm` have no extension.
std::string_view PythonScript(Arguments arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view argument = arguments[i];
    if (argument == "-") return "";
    if (!argument.starts_with('-')) return argument;
    if (argument == "--check-hash-based-pycs") ++i;
    const size_t option = argument.find_first_of("cmWX");  // The options that take a value.
    if (argument.starts_with("--") || option == std::string_view::npos) continue;
    if (argument[option] == 'c') return "";
    std::string_view value = argument.substr(option + 1);
    if (value.empty() && ++i < arguments.size()) value = arguments[i];
    if (argument[option] == 'm') return value;
  }
  return "";
}

// The first plain argument may be an option's value, so it must look like a script.
std::string_view OtherScript(const Interpreter& interpreter, Arguments arguments) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with("--")) {
      if (argument == "--eval" || argument == "--print") return "";
    } else if (argument.starts_with('-')) {
      if (argument.find_first_of(interpreter.code_options) != std::string_view::npos) return "";
    } else {
      for (const std::string_view extension : absl::StrSplit(interpreter.extensions, ' ')) {
        if (argument.ends_with(extension)) return argument;
      }
      return "";
    }
  }
  return "";
}

}  // namespace

Command ParseCommandLine(std::string_view text) {
  constexpr size_t kMaxNameBytes = 255;
  std::vector<std::string_view> words = absl::StrSplit(text, '\0');
  if (!words.empty()) words.pop_back();  // Empty, or an argument that was cut short.
  if (words.empty()) return {};
  const std::string_view program = BaseName(words[0]);
  const std::string_view unversioned = program.substr(0, program.find_first_of("0123456789"));
  const Arguments arguments = Arguments(words).subspan(1);

  std::string_view script;
  if (absl::EqualsIgnoreCase(unversioned, "python") || unversioned == "pypy") {
    script = PythonScript(arguments);
  }
  for (const Interpreter& interpreter : kInterpreters) {
    if (interpreter.program == unversioned) script = OtherScript(interpreter, arguments);
  }
  return {std::string(program), std::string(BaseName(script).substr(0, kMaxNameBytes))};
}

std::string RedactCommandLine(std::string_view text) {
  const Command command = ParseCommandLine(text);
  if (command.script.empty()) return std::string("masked") + '\0';
  // A program that sets its title has its whole command line in its first argument.
  return command.program.substr(0, command.program.find(' ')) + '\0' + command.script + '\0';
}

}  // namespace accelstat
