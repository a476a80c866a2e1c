#include <unistd.h>

#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "exporter/analysis/files.h"
#include "exporter/analysis/follow.h"
#include "exporter/cli/arguments.h"
#include "exporter/cli/output.h"
#include "exporter/cli/output_file.h"
#include "exporter/cli/report_flags.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/report/plain_text.h"
#include "gflags/gflags.h"
#include "platform/os/native.h"
#include "util/status.h"
#include "util/text.h"

DEFINE_string(attach, "", "Report on a process that is already running: a pid, or as in --watch.");
DEFINE_string(duration, "", "How long to stay attached. By default until Ctrl-C.");
DEFINE_string(baseline, "",
              "How long to measure the idle devices first. By default 2s, and with --attach 0.");
DEFINE_string(expect, "",
              "Exit with 3 unless it ran there, or with 4 if that cannot be told: npu, gpu, ane0, "
              "or npu:50 for half of the time.");
DEFINE_string(profile, "", "The operator profile that it writes: a path, its start, or a pattern.");
DECLARE_string(output);
DECLARE_string(rootfs);

namespace accelstat {
namespace {

constexpr int kNotMetStatus = 3;
constexpr int kCannotTellStatus = 4;

struct RunPlan {
  absl::Duration baseline;
  absl::Duration duration = absl::InfiniteDuration();
  std::optional<Expectation> expectation;
  ReportRenderer render;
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
    return BadFlag("baseline", "it must be a duration from 0 to 1h, such as 5s");
  }
  if (!FLAGS_duration.empty() && !attaching)
    return BadFlag("duration", "it goes only with --attach");
  if (!FLAGS_duration.empty() && (!absl::ParseDuration(FLAGS_duration, &plan.duration) ||
                                  plan.duration <= absl::ZeroDuration())) {
    return BadFlag("duration", "it must be a duration, such as 30s");
  }
  if (!FLAGS_expect.empty()) {
    const absl::Status status = Store(Expectation::Parse(FLAGS_expect), plan.expectation);
    if (!status.ok()) return BadFlag("expect", status.message());
  }
  absl::Status status = CheckOutputIsNot(FLAGS_profile);
  if (status.ok()) status = Store(ReportRendererFromFlags(STDERR_FILENO), plan.render);
  if (!status.ok()) return status;
  return plan;
}

std::string NameOfCommand(const Operands& words) {
  const std::string end(1, '\0');
  const Command command = ParseCommandLine(absl::StrJoin(words, end) + end);
  return CleanText(
      absl::StrCat(command.program, command.script.empty() ? "" : " ", command.script));
}

absl::StatusOr<std::unique_ptr<Sampler>> SamplerOnFamily(const UserCommand* command) {
  const absl::StatusOr<std::shared_ptr<Os>> os = OsFromFlags();
  if (!os.ok()) return os.status();
  if (command == nullptr) {
    const absl::StatusOr<WatchList> family = WatchList::FamilyOf(FLAGS_attach);
    if (!family.ok()) return BadFlag("attach", family.status().message());
    return SamplerFromFlags(*os, *family);
  }
  if (native::HasRealProc(FLAGS_rootfs) && !(*os)->OwnPid()) {
    return BadFlag("rootfs", "its pids are not ours, so the command cannot be found there");
  }
  return SamplerFromFlags(*os, WatchList::DescendantsOf(command->keeper_pid()));
}

absl::Status RunToEnd(UserCommand& command, const Operands& words, Follower& follower,
                      CommandFacts& facts) {
  const absl::StatusOr<UserCommand::Ending> ending = follower.FollowCommand(command);
  if (!ending.ok()) return ending.status();
  if (ending->exec_error != 0) {
    return WithExitStatus(ErrnoError(ending->exec_error, "run", words.front()), ending->status);
  }
  facts.wall_seconds = ending->wall_seconds;
  facts.command = {.name = NameOfCommand(words),
                   .exit_status = ending->status,
                   .cpu = CpuTime{ending->user_seconds, ending->system_seconds},
                   .peak_resident_bytes = ending->peak_resident_bytes};
  if (ending->signal != 0) facts.command.signal = ending->signal;
  return absl::OkStatus();
}

// Nothing if a signal came before the start.
absl::StatusOr<std::optional<Report>> Observe(UserCommand* command, const Operands& words,
                                              const RunPlan& plan, const StopSignals& signals) {
  const absl::StatusOr<std::unique_ptr<Sampler>> sampler = SamplerOnFamily(command);
  if (!sampler.ok()) return sampler.status();
  Follower follower(**sampler);
  if (command == nullptr && follower.builder().seen().command().living == 0) {
    return absl::NotFoundError(
        absl::StrCat("there is no process '", FLAGS_attach, "' to attach to"));
  }
  if (!follower.TakeBaseline(plan.baseline, signals)) return std::nullopt;
  CommandFacts facts{.interval_seconds = absl::ToDoubleSeconds((*sampler)->interval()),
                     .expectation = plan.expectation};
  if (command != nullptr) {
    if (absl::Status status = RunToEnd(*command, words, follower, facts); !status.ok())
      return status;
  } else {
    if (FLAGS_duration.empty()) {
      Say(absl::StrCat("attached to ", follower.builder().seen().command().name,
                       ". Ctrl-C ends it"));
    }
    follower.FollowAttached(plan.duration, signals);
    facts.wall_seconds = follower.builder().seen().seconds();
    facts.command.attached = true;
  }
  return follower.builder().OnCommand(facts);
}

// The command's own failure comes first, then ours, then the expectation.
int StatusAfter(const Report& report, bool failed) {
  if (report.command->exit_status > 0) return *report.command->exit_status;
  if (failed) return 1;
  if (!report.expectation || report.expectation->met == Answer::kYes) return 0;
  return report.expectation->met == Answer::kNo ? kNotMetStatus : kCannotTellStatus;
}

absl::Status Run(const Operands& words) {
  const absl::StatusOr<RunPlan> plan = PlanFromFlags(words);
  if (!plan.ok()) return plan.status();
  std::unique_ptr<UserCommand> command;
  absl::Status status =
      words.empty() ? absl::OkStatus() : Store(UserCommand::Prepare(words), command);
  const StopSignals signals(/*pass_on=*/false);
  std::optional<OutputFile> file;
  if (status.ok() && !FLAGS_output.empty()) status = Store(OutputFile::Open(FLAGS_output), file);
  std::optional<Report> report;
  if (status.ok()) status = Store(Observe(command.get(), words, *plan, signals), report);
  if (!status.ok()) return status;
  if (!report) {
    return WithExitStatus(absl::CancelledError("stopped before the start"), 128 + signals.signal());
  }
  command.reset();

  std::vector<absl::Status> results;
  if (!FLAGS_profile.empty()) {
    results.push_back(AddProfile(FLAGS_profile, *report->time, ProfileOptionsFromFlags(), *report));
  }
  if (file) results.push_back(file->Append(plan->render(*report)));
  PrintOnErrors(file ? ToPlainText(*report, OutputCharset(STDERR_FILENO)) : plan->render(*report));
  std::erase(results, absl::OkStatus());
  for (const absl::Status& failure : results) Say(failure.message());
  return WithExitStatus(absl::UnknownError(""), StatusAfter(*report, !results.empty()));
}

}  // namespace

CliCommand RunCommand() {
  std::vector<FlagUse> flags =
      WithSourceFlags(WithReportFlags({{"expect", "DEVICE[:PERCENT]"},
                                       {"profile", "FILE"},
                                       {"attach", "PID|NAME"},
                                       {"duration", "DURATION"},
                                       {"baseline", "DURATION"},
                                       {"interval", "DURATION", "100ms"}}));
  std::erase_if(flags, [](const FlagUse& flag) { return flag.name == "from_capture"; });
  return {.name = "run",
          .summary = "Run a command, and say where its work ran.",
          .operands = {"-- COMMAND...", 0, SIZE_MAX, /*end_flags=*/true},
          .flags = std::move(flags),
          .examples = {"accelstat run -- python infer.py",
                       "accelstat run --expect=npu --output=run.html -- ./detect",
                       "accelstat run --attach=ollama --duration=30s"},
          .run = Run};
}

}  // namespace accelstat
