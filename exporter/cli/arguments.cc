#include "exporter/cli/arguments.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "gflags/gflags.h"

namespace accelstat {
namespace {

struct Setting {
  std::string origin;  // The flag or environment variable, as the user wrote it.
  std::string value;
};

template <typename... Parts>
absl::Status UsageError(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// node_exporter's name for --listen.
constexpr std::string_view kListenAlias = "--web.listen-address";

// What to do in place of node_exporter's other flags. The first matching prefix applies.
constexpr std::pair<std::string_view, std::string_view> kNodeExporterFlags[] = {
    {"--web.config", "Use --tls_cert, --tls_key, --tls_client_ca and --token_file"},
    {"--web.telemetry-path", "The metrics are always at /metrics"},
    {"--web.max-requests", "serve limits its clients by itself, so leave the flag out"},
    {"--web.disable-exporter-metrics",
     "To drop the process_* metrics, use metric_relabel_configs in Prometheus"},
    {"--web.systemd-socket", "accelstat has no socket activation. Use --listen=HOST:PORT"},
    {"--path.", "Use --rootfs=DIR, where DIR holds the machine's proc and sys"},
    {"--collector.textfile", "accelstat reads no text files. Keep node_exporter for those"},
    {"--collector.", "Choose the probes with --probes=LIST"},
    {"--no-collector.", "Choose the probes with --probes=LIST"},
    {"--log.", "accelstat always logs plain text to standard error, so leave the flag out"}};

absl::Status UnknownFlag(std::string_view flag) {
  for (const auto& [prefix, advice] : kNodeExporterFlags) {
    if (flag.starts_with(prefix)) return UsageError(flag, " is node_exporter's flag. ", advice);
  }
  return UsageError("unknown flag ", flag, ". Try: accelstat --help");
}

std::string FlagName(std::string_view flag) {
  if (flag == kListenAlias) return "listen";
  return absl::StrReplaceAll(absl::StripPrefix(flag, "--"), {{"-", "_"}});
}

const FlagSpec* FindFlag(std::span<const CliCommand> commands, std::string_view name) {
  for (const CliCommand& command : commands) {
    for (const FlagSpec& flag : command.flags) {
      if (flag.name == name) return &flag;
    }
  }
  return nullptr;
}

std::string EnvironmentName(std::string_view flag) {
  return "ACCELSTAT_" + absl::AsciiStrToUpper(flag);
}

std::string_view GetEnvironment(const std::string& variable) {
  const char* const value = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

absl::Status ParsePositional(std::string_view word, std::span<const CliCommand> commands,
                             Invocation& invocation) {
  if (invocation.command_named) {
    if (invocation.operands.size() >= invocation.command->operands.max_count) {
      return UsageError("unexpected argument '", word, "'");
    }
    invocation.operands.emplace_back(word);
    return absl::OkStatus();
  }
  if (word == "help") {
    invocation.wants_help = true;
    return absl::OkStatus();
  }
  const auto command = std::find_if(commands.begin(), commands.end(),
                                    [&](const CliCommand& known) { return known.name == word; });
  if (command == commands.end()) {
    return UsageError("unknown command '", word, "'. Try: accelstat --help");
  }
  invocation.command = &*command;
  invocation.command_named = true;
  return absl::OkStatus();
}

absl::Status SetFlags(const CliCommand& command, std::map<std::string, Setting> settings) {
  for (const FlagSpec& flag : command.flags) {
    const std::string variable = EnvironmentName(flag.name);
    const std::string_view value = GetEnvironment(variable);
    if (!value.empty()) settings.emplace(flag.name, Setting{variable, std::string(value)});
  }
  for (const auto& [name, setting] : settings) {
    const FlagSpec* const flag = FindFlag({&command, 1}, name);
    if (flag == nullptr && setting.origin == kListenAlias) {
      return UsageError(kListenAlias, " needs the command serve. Try: accelstat serve ",
                        kListenAlias, "=", setting.value);
    }
    if (flag == nullptr) {
      return UsageError(command.name, " has no flag ", setting.origin, ". Try: accelstat ",
                        command.name, " --help");
    }
    if (gflags::SetCommandLineOption(name.c_str(), setting.value.c_str()).empty()) {
      return UsageError("bad ", setting.origin, " '", setting.value, "': expected ",
                        flag->value.empty() ? "true or false" : "a non-negative integer");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Invocation> ParseArguments(std::span<const std::string_view> arguments,
                                          std::span<const CliCommand> commands) {
  Invocation invocation{.command = &commands.front()};
  std::map<std::string, Setting> settings;
  bool flags_ended = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view text = arguments[i];
    if (flags_ended || text == "-" || !text.starts_with('-')) {
      if (absl::Status status = ParsePositional(text, commands, invocation); !status.ok())
        return status;
      flags_ended =
          flags_ended || (invocation.command->operands.end_flags && !invocation.operands.empty());
    } else if (text == "--") {
      flags_ended = true;
    } else if (text == "--help" || text == "-h") {
      invocation.wants_help = true;
    } else if (text == "--version") {
      invocation.wants_version = true;
    } else {
      const size_t equals = text.find('=');
      const std::string origin(text.substr(0, equals));
      const std::string name = FlagName(origin);
      const FlagSpec* const flag = FindFlag(commands, name);
      if (flag == nullptr) return UnknownFlag(origin);
      // node_exporter would listen on each address, so keeping only the last would be a surprise.
      if (origin == kListenAlias && settings.contains(name)) {
        return UsageError("serve listens on one address. For all interfaces, use ", origin,
                          "=:PORT");
      }
      if (equals != std::string_view::npos) {
        text.remove_prefix(equals + 1);
      } else if (flag->value.empty()) {
        text = "true";
      } else if (++i < arguments.size() && !arguments[i].starts_with("--")) {
        text = arguments[i];
      } else {
        return UsageError(origin, " needs a value: ", origin, "=", flag->value);
      }
      const bool repeated = flag->repeatable && settings.contains(name);
      settings[name] = {origin, absl::StrCat(repeated ? settings[name].value + "\n" : "", text)};
    }
  }
  const CliCommand& command = *invocation.command;
  for (const FlagSpec& flag : command.flags) {
    if (flag.default_value == nullptr) continue;
    gflags::SetCommandLineOptionWithMode(std::string(flag.name).c_str(), flag.default_value,
                                         gflags::SET_FLAGS_DEFAULT);
  }
  if (invocation.wants_help || invocation.wants_version) return invocation;
  if (invocation.operands.size() < command.operands.min_count) {
    return UsageError(command.name, " needs ", command.operands.usage,
                      ". Try: ", command.examples.front());
  }
  if (absl::Status status = SetFlags(command, settings); !status.ok()) return status;
  return invocation;
}

absl::Status BadFlag(const char* name, std::string_view cause) {
  const std::string value = gflags::GetCommandLineFlagInfoOrDie(name).current_value;
  const std::string variable = EnvironmentName(name);
  const bool from_variable = !value.empty() && GetEnvironment(variable) == value;
  return UsageError("bad ", from_variable ? variable : absl::StrCat("--", name), " '", value,
                    "': ", cause);
}

}  // namespace accelstat
