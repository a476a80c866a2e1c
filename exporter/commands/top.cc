#include <cstdlib>

#include "absl/strings/str_join.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/top_receiver.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/screen.h"
#include "exporter/views/top/terminal.h"
#include "gflags/gflags.h"
#include "platform/probes/selection.h"

DECLARE_string(replay);

namespace accelstat {
namespace {

void RunEventLoop(top::Terminal& terminal, top::Receiver& receiver, const StopSignals& signals,
                  top::View& view) {
  while (!signals.stopped()) {
    receiver.Deliver(view);
    const auto [columns, rows] = terminal.Size();
    terminal.Draw(top::Render(view, columns, rows));
    const std::optional<std::string> input = terminal.Wait(signals.descriptor());
    if (!input) return;
    for (const std::string_view key : top::SplitKeys(*input)) {
      const top::Request request = top::Press(key, view);
      if (request == top::Request::kQuit) return;
      receiver.SetPaused(view.paused, /*step=*/request == top::Request::kStep);
    }
  }
}

// Returns the probe's flag whose values, which are addresses, `top` also takes as operands.
ProbeFlag OperandFlag() {
  const std::vector<ProbeFlag> flags = FromAllSpecs(&ProbeSpec::flags);
  return *std::find_if(flags.begin(), flags.end(),
                       [](const ProbeFlag& flag) { return flag.top_operand != nullptr; });
}

absl::Status Top(const Operands& addresses) {
  const ProbeFlag flag = OperandFlag();
  for (const std::string& address : addresses) {
    if (address.find(':') == std::string::npos) {
      return absl::InvalidArgumentError(absl::StrCat("'", address, "' is not an address such as ",
                                                     flag.top_operand_example,
                                                     ". For a recording, use --replay"));
    }
  }
  if (!addresses.empty())
    gflags::SetCommandLineOption(flag.name, absl::StrJoin(addresses, ",").c_str());
  if (FLAGS_replay == "-")
    return absl::InvalidArgumentError("top needs standard input for the keyboard: replay a file");
  const absl::StatusOr<absl::Duration> interval = IntervalFromFlags();
  if (!interval.ok()) return interval.status();
  const StopSignals signals(/*pass_on=*/false);
  absl::StatusOr<FeedChoice> choice = FeedFromFlags(0, /*paced=*/true);
  if (!choice.ok()) return choice.status();

  const char* const no_color = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe)
  top::View view{.style = {OutputCharset(), no_color == nullptr || *no_color == '\0'},
                 .origin = choice->origin,
                 .recorded = choice->recorded};
  absl::StatusOr<std::unique_ptr<top::Terminal>> terminal = top::Terminal::Take();
  if (!terminal.ok()) return terminal.status();
  top::Receiver receiver(std::move(choice->feed), *interval, top::Terminal::Wake);
  RunEventLoop(**terminal, receiver, signals, view);
  terminal->reset();
  if (!view.skipped.empty()) PrintMessage(view.skipped);
  // Local probes may have system state to restore, but a remote request is not worth waiting for.
  if (!receiver.Stop(absl::Milliseconds(view.origin.empty() ? 8000 : 100)))
    std::_Exit(EXIT_SUCCESS);
  return absl::OkStatus();
}

}  // namespace

CliCommand TopCommand() {
  static const std::string usage = absl::StrCat("[", OperandFlag().top_operand, "...]");
  return {.name = "top",
          .summary = "Show a live view in the terminal. Press ? for the keys.",
          .operands = {usage, 0, SIZE_MAX},
          .flags = WithFeedFlags({}),
          .examples = {"accelstat top", "accelstat top --url=board",
                       "accelstat top --replay=run.jsonl"},
          .run = Top};
}

}  // namespace accelstat
