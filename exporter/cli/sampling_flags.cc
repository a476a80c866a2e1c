#include "exporter/cli/sampling_flags.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/str_join.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "gflags/gflags.h"
#include "platform/capture/capture_os.h"
#include "platform/os/native.h"
#include "platform/probes/selection.h"
#include "util/status.h"

DEFINE_string(interval, "1s", "Time between samples, at least 100ms.");
DEFINE_string(watch, "",
              "Processes to show even if they have no accelerator open: NAME, container:NAME, "
              "namespace:NAME or pod:NAME, with * as a wildcard.");
DEFINE_bool(pid_label, false, "Add a pid label to per-process metrics.");
DEFINE_uint32(max_process_groups, 100,
              "The limit on process groups in metrics. The rest are summed as (other). "
              "0 omits processes from all output.");
DEFINE_string(probes, "all", "The probes to use. A leading minus excludes a probe, as in -drm.");
DEFINE_string(intrusive, "", "");  // WithSourceFlags() builds the help from the probes' specs.
DEFINE_string(from_capture, "", "Read a file saved by doctor --capture instead of this machine.");
DEFINE_string(rootfs, "/", "The directory that contains /proc, /sys, /dev and /var.");
DECLARE_string(capture);

namespace accelstat {
namespace {

// Returns the flags of the probes' specs, which the first call registers with gflags.
const std::vector<ProbeFlag>& ProbeFlags() {
  static const std::vector<ProbeFlag> flags = [] {
    std::vector<ProbeFlag> all = FromAllSpecs(&ProbeSpec::flags);
    for (const ProbeFlag& flag : all) {
      // gflags keeps the current and the default value for the life of the process.
      const auto define = [&]<typename Value>(Value unset) {
        gflags::FlagRegisterer(flag.name, flag.help, __FILE__, new Value(unset), new Value(unset));
      };
      *flag.value == '\0' ? define(false) : define(std::string());
    }
    return all;
  }();
  return flags;
}

// A capture holds only the sources that it was taken with, so it stores the flags that select them.
std::vector<const char*> CapturedFlags() {
  std::vector<const char*> names = {"probes", "intrusive"};
  for (const ProbeFlag& flag : ProbeFlags()) {
    if (flag.selects_source) names.push_back(flag.name);
  }
  return names;
}

absl::StatusOr<std::shared_ptr<Os>> OpenCapture() {
  absl::StatusOr<capture::Capture> loaded = capture::Load(FLAGS_from_capture);
  if (!loaded.ok()) return loaded.status();
  if (!loaded->damage.empty()) PrintMessage(loaded->damage);
  for (const char* name : CapturedFlags()) {
    const auto flag = loaded->flags.find(name);
    if (flag == loaded->flags.end()) continue;
    gflags::SetCommandLineOptionWithMode(name, flag->second.c_str(), gflags::SET_FLAG_IF_DEFAULT);
  }
  return capture::MakeReplayOs(*std::move(loaded));
}

absl::StatusOr<ProbeOptions> ProbeOptionsFromFlags() {
  ProbeOptions options;
  absl::Status status = Store(IntervalFromFlags(), options.interval);
  if (!status.ok()) return status;
  status = Store(ParseProbeList(FLAGS_probes), options.left_out);
  if (!status.ok()) return BadFlag("probes", status.message());
  status = Store(ParseIntrusiveList(FLAGS_intrusive), options.intrusive);
  if (!status.ok()) return BadFlag("intrusive", status.message());
  status = Store(WatchList::Parse(FLAGS_watch), options.watch);
  if (!status.ok()) return BadFlag("watch", status.message());
  options.with_processes = FLAGS_max_process_groups > 0;
  for (const ProbeFlag& flag : ProbeFlags()) {
    const gflags::CommandLineFlagInfo info = gflags::GetCommandLineFlagInfoOrDie(flag.name);
    if (info.current_value != info.default_value) options.flags[flag.name] = info.current_value;
  }
  return options;
}

}  // namespace

std::vector<FlagSpec> WithSourceFlags(std::vector<FlagSpec> flags) {
  static const std::string intrusive_help =
      absl::StrCat("Enable sources that cost power or change system state: ",
                   absl::StrJoin(FromAllSpecs(&ProbeSpec::intrusive_sources), ", "), ".");
  flags.insert(flags.end(),
               {{"probes", "LIST"}, {"intrusive", "LIST", nullptr, intrusive_help.c_str()}});
  for (const ProbeFlag& flag : ProbeFlags()) {
    if (flag.selects_source) flags.push_back({flag.name, flag.value});
  }
  flags.insert(flags.end(), {{"rootfs", "DIR"}, {"from_capture", "FILE"}});
  return flags;
}

std::vector<FlagSpec> WithSamplingFlags(std::vector<FlagSpec> flags) {
  flags.insert(flags.end(), {{"interval", "DURATION"},
                             {"watch", "LIST"},
                             {"pid_label", ""},
                             {"max_process_groups", "N"}});
  for (const ProbeFlag& flag : ProbeFlags()) {
    if (!flag.selects_source) flags.push_back({flag.name, flag.value});
  }
  return WithSourceFlags(std::move(flags));
}

absl::StatusOr<absl::Duration> IntervalFromFlags() {
  absl::Duration interval;
  if (!absl::ParseDuration(FLAGS_interval, &interval) || interval < absl::Milliseconds(100) ||
      interval > absl::Hours(24)) {
    return BadFlag("interval", "expected a duration from 100ms to 24h, such as 500ms or 2s");
  }
  return interval;
}

std::map<std::string, std::string> SourceFlagValues() {
  std::map<std::string, std::string> values;
  for (const char* name : CapturedFlags()) {
    const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name);
    if (!flag.is_default) values[name] = flag.current_value;
  }
  return values;
}

absl::StatusOr<std::shared_ptr<Os>> OsFromFlags() {
  // These flags redirect the probes' reads and writes or expose raw data, so they get no privilege.
  if (native::HasLentCapabilities() &&
      (FLAGS_rootfs != "/" || !FLAGS_intrusive.empty() || !FLAGS_capture.empty())) {
    native::DropCapabilities();
    PrintMessage(
        "the binary's file capabilities are not used with --rootfs, --intrusive or --capture");
  }
  for (const ProbeFlag& flag : ProbeFlags()) {
    if (flag.loads_code && native::HasLentCapabilities() &&
        !gflags::GetCommandLineFlagInfoOrDie(flag.name).current_value.empty()) {
      native::DropCapabilities();
      PrintMessage(absl::StrCat("the binary's file capabilities are not used with --", flag.name));
    }
  }
  if (!FLAGS_from_capture.empty()) return OpenCapture();
  absl::StatusOr<std::shared_ptr<Os>> os = OpenOs(FLAGS_rootfs);
  if (absl::IsNotFound(os.status())) return BadFlag("rootfs", "no such directory");
  return os;
}

absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags() {
  const absl::StatusOr<std::shared_ptr<Os>> os = OsFromFlags();
  if (!os.ok()) return os.status();
  return SamplerFromFlags(*os);
}

absl::StatusOr<std::unique_ptr<Sampler>> SamplerFromFlags(const std::shared_ptr<Os>& os,
                                                          const std::optional<WatchList>& watch) {
  absl::StatusOr<ProbeOptions> options = ProbeOptionsFromFlags();
  if (!options.ok()) return options.status();
  if (watch) options->watch = *watch;
  const GroupingOptions grouping{
      .pid_label = FLAGS_pid_label,
      .max_groups = static_cast<int>(std::min<uint32_t>(FLAGS_max_process_groups, INT_MAX))};
  std::vector<NamedProbe> selected = MakeProbes(os, *options);
  if (selected.empty()) return BadFlag("probes", "no selected probe can run on this system");
  return std::make_unique<Sampler>(
      os, std::move(selected), SamplerOptions{{ACCELSTAT_VERSION, options->interval, grouping}});
}

}  // namespace accelstat
