#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/analysis/run_sampler.h"
#include "exporter/analysis/written_profiles.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/output_file.h"
#include "exporter/cli/report_flags.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/report/formats.h"
#include "gflags/gflags.h"
#include "platform/os/native.h"
#include "util/status.h"
#include "util/text.h"

DEFINE_string(attach, "", "Report on a running process: a pid, or a name as in --watch.");
DEFINE_string(duration, "", "How long to stay attached. By default until Ctrl-C.");
DEFINE_string(baseline, "",
              "How long to measure the idle devices first. By default 2s, or 0 with --attach.");
DEFINE_string(profile, "",
              "The profiles and logs that the command writes: a path, a path prefix or a glob.");
DECLARE_string(output);
DECLARE_string(rootfs);

namespace accelstat {
namespace {

struct RunPlan {
  absl::Duration baseline;
  absl::Duration duration = absl::InfiniteDuration();
  Questions questions;
  OutputFormat format;
};

absl::StatusOr<RunPlan> PlanFromFlags(const Operands& command) {
  const bool attaching = !FLAGS_attach.empty();
  if (attaching == !command.empty()) {
    return absl::InvalidArgumentError(
        "run needs either a command or --attach. Try: accelstat run -- python infer.py");
  }
  RunPlan plan{.baseline = absl::Seconds(attaching ? 0 : 2)};
  if (!FLAGS_baseline.empty() &&
      (!absl::ParseDuration(FLAGS_baseline, &plan.baseline) ||
       plan.baseline < absl::ZeroDuration() || plan.baseline > absl::Hours(1))) {
    return BadFlag("baseline", "expected a duration from 0 to 1h, such as 5s");
  }
  if (!FLAGS_duration.empty() && !attaching) return BadFlag("duration", "this flag needs --attach");
  if (!FLAGS_duration.empty() && (!absl::ParseDuration(FLAGS_duration, &plan.duration) ||
                                  plan.duration <= absl::ZeroDuration())) {
    return BadFlag("duration", "expected a duration, such as 30s");
  }
  absl::Status status = Store(QuestionsFromFlags(), plan.questions);
  if (status.ok()) status = CheckOutputIsNot(FLAGS_profile);
  if (status.ok()) status = Store(OutputFormatFromFlags(STDERR_FILENO), plan.format);
  if (!status.ok()) return status;
  if (plan.questions.max_cpu_share && FLAGS_profile.empty()) {
    return BadFlag("max_cpu_share", "this flag needs --profile");
  }
  if (attaching && !plan.questions.phase.empty()) {
    return BadFlag("phase", "only a command that run starts can mark phases");
  }
  return plan;
}

// A command that is ready to start, and the file in which it can mark phases.
struct PreparedCommand {
  std::unique_ptr<PhaseFile> phases;  // Null if the file cannot be made.
  std::unique_ptr<UserCommand> process;
};

absl::Status PrepareCommand(const Operands& argv, const RunPlan& plan, PreparedCommand& command) {
  // A run that asks for no phase also works on a read-only file system.
  absl::Status status = Store(PhaseFile::Create(), command.phases);
  if (!status.ok() && !plan.questions.phase.empty()) return status;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started yet.
  setenv(kPhasesVariable, command.phases ? command.phases->path().c_str() : "/dev/null", 1);
  return Store(UserCommand::Prepare(argv), command.process);
}

std::string NameOfCommand(const Operands& argv) {
  const std::string end(1, '\0');
  const Command command = ParseCommandLine(absl::StrJoin(argv, end) + end);
  return CleanText(
      absl::StrCat(command.program, command.script.empty() ? "" : " ", command.script));
}

absl::StatusOr<std::unique_ptr<Sampler>> MakeProcessTreeSampler(const UserCommand* command) {
  const absl::StatusOr<std::shared_ptr<Os>> os = OsFromFlags();
  if (!os.ok()) return os.status();
  if (command == nullptr) {
    const absl::StatusOr<WatchList> tree = WatchList::FamilyOf(FLAGS_attach);
    if (!tree.ok()) return BadFlag("attach", tree.status().message());
    return SamplerFromFlags(*os, *tree);
  }
  if (native::HasRealProc(FLAGS_rootfs) && !(*os)->OwnPid()) {
    return BadFlag("rootfs", "the command is not visible in that /proc's pid namespace");
  }
  return SamplerFromFlags(*os, WatchList::DescendantsOf(command->keeper_pid()));
}

absl::Status RunToEnd(const PreparedCommand& command, const Operands& argv, RunSampler& run,
                      CommandFacts& facts) {
  if (command.phases) command.phases->StartWatching();
  const absl::StatusOr<UserCommand::Ending> ending =
      run.FollowCommand(*command.process, command.phases.get());
  if (!ending.ok()) return ending.status();
  if (ending->exec_error != 0) {
    return WithExitStatus(ErrnoError(ending->exec_error, "run", argv.front()), ending->status);
  }
  facts.wall_seconds = ending->wall_seconds;
  facts.command = {.name = NameOfCommand(argv),
                   .exit_status = ending->status,
                   .cpu = CpuTime{ending->user_seconds, ending->system_seconds},
                   .peak_resident_bytes = ending->peak_resident_bytes};
  if (ending->signal != 0) facts.command.signal = ending->signal;
  return absl::OkStatus();
}

// Returns nullopt if a signal arrived before the command started.
absl::StatusOr<std::optional<Report>> Observe(const PreparedCommand& command, const Operands& argv,
                                              const RunPlan& plan, const StopSignals& signals) {
  const absl::StatusOr<std::unique_ptr<Sampler>> sampler =
      MakeProcessTreeSampler(command.process.get());
  if (!sampler.ok()) return sampler.status();
  RunSampler run(**sampler);
  const Observation& seen = run.builder().observation();
  if (!command.process && seen.command().running == 0) {
    return absl::NotFoundError("there is no process '" + FLAGS_attach + "' to attach to");
  }
  if (!run.TakeBaseline(plan.baseline, signals)) return std::nullopt;
  CommandFacts facts{.interval_seconds = absl::ToDoubleSeconds((*sampler)->interval())};
  if (command.process) {
    if (absl::Status status = RunToEnd(command, argv, run, facts); !status.ok()) return status;
  } else {
    if (FLAGS_duration.empty())
      PrintMessage("attached to " + seen.command().name + ". Press Ctrl-C to stop");
    run.FollowAttached(plan.duration, signals);
    facts.wall_seconds = seen.seconds();
    facts.command.attached = true;
  }
  Report report = run.builder().BuildForCommand(facts);
  if (command.phases) {
    if (command.phases->overflowed()) report.phases.clear();
    for (std::string& note : command.phases->Complaints()) report.notes.push_back(std::move(note));
  }
  return report;
}

absl::Status Run(const Operands& argv) {
  const absl::StatusOr<RunPlan> plan = PlanFromFlags(argv);
  if (!plan.ok()) return plan.status();
  PreparedCommand command;
  absl::Status status = argv.empty() ? absl::OkStatus() : PrepareCommand(argv, *plan, command);
  const StopSignals signals(/*pass_on=*/false);
  std::optional<OutputFile> file;
  if (status.ok() && !FLAGS_output.empty()) status = Store(OutputFile::Open(FLAGS_output), file);
  std::optional<WrittenProfiles> profiles;
  if (!FLAGS_profile.empty()) profiles.emplace(FLAGS_profile, FLAGS_output);
  std::optional<Report> report;
  if (status.ok()) status = Store(Observe(command, argv, *plan, signals), report);
  if (!status.ok()) return status;
  if (!report) {
    return WithExitStatus(absl::CancelledError("interrupted before the run started"),
                          128 + signals.signal());
  }
  command = {};

  std::vector<absl::Status> results;
  if (profiles) results.push_back(profiles->AddTo(*report, ProfileOptionsFromFlags()));
  results.push_back(AnswerQuestions(plan->questions, *report));
  if (file) results.push_back(file->Append(plan->format.Render(*report)));
  PrintToStderr(file ? ToPlainText(*report, OutputCharset(STDERR_FILENO))
                     : plan->format.Render(*report));
  std::erase(results, absl::OkStatus());
  for (const absl::Status& failure : results) PrintMessage(failure.message());
  // The command's failure takes precedence, then accelstat's, then the gates.
  int exit_status = report->command->exit_status.value_or(0);
  if (exit_status == 0) exit_status = results.empty() ? GateStatus(plan->questions, *report) : 1;
  return WithExitStatus(absl::UnknownError(""), exit_status);
}

}  // namespace

CliCommand RunCommand() {
  std::vector<FlagSpec> flags =
      WithSourceFlags(WithReportFlags(WithQuestionFlags({{"profile", "FILE"},
                                                         {"attach", "PID|NAME"},
                                                         {"duration", "DURATION"},
                                                         {"baseline", "DURATION"},
                                                         {"interval", "DURATION", "100ms"}})));
  std::erase_if(flags, [](const FlagSpec& flag) { return flag.name == "from_capture"; });
  return {.name = "run",
          .summary = "Run a command and report which devices it used.",
          .operands = {"-- COMMAND...", 0, SIZE_MAX, /*end_flags=*/true},
          .flags = std::move(flags),
          .examples = {"accelstat run -- python infer.py",
                       "accelstat run --expect=npu --output=run.html -- ./detect",
                       "accelstat run --phase=infer --expect=npu:50 -- python infer.py",
                       "accelstat run --profile=model --max_cpu_share=5 -- python infer.py",
                       "accelstat run --attach=ollama --duration=30s"},
          .run = Run};
}

}  // namespace accelstat
