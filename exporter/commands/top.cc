#include <cstdlib>
#include <functional>
#include <utility>

#include "absl/strings/str_join.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/cli/output.h"
#include "exporter/cli/sampling_flags.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/top_sessions.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/terminal.h"
#include "gflags/gflags.h"
#include "platform/probes/selection.h"

DECLARE_string(replay);

namespace accelstat {
namespace {

void RunEventLoop(top::Terminal& terminal, top::Session& session, const StopSignals& signals) {
  while (!signals.stopped()) {
    const auto [columns, rows] = terminal.Size();
    const absl::Duration wait = session.Update(columns);
    terminal.Draw(session.Draw(columns, rows));
    const std::optional<std::string> input = terminal.Wait(signals.descriptor(), wait);
    if (!input) return;
    for (const std::string_view key : top::SplitKeys(*input)) {
      if (!session.Handle(key)) return;
    }
  }
}

// The source has been opened by now, so that its errors never show in full-screen mode.
absl::Status RunSession(const StopSignals& signals,
                        const std::function<std::unique_ptr<top::Session>()>& start) {
  absl::StatusOr<std::unique_ptr<top::Terminal>> terminal = top::Terminal::Take();
  if (!terminal.ok()) return terminal.status();
  const std::unique_ptr<top::Session> session = start();
  RunEventLoop(**terminal, *session, signals);
  terminal->reset();
  session->Finish();
  return absl::OkStatus();
}

absl::Status TopOnRecording(top::View view, absl::Duration interval, const StopSignals& signals) {
  absl::StatusOr<std::unique_ptr<LineReader>> lines = ReplayFileFromFlags();
  if (!lines.ok()) return lines.status();
  // A pipe can only be played in order. For a file, opening the feed checks that it is a recording.
  const bool can_seek = (*lines)->bytes().RegularSize().has_value();
  absl::StatusOr<std::unique_ptr<Feed>> feed =
      OpenRecording(can_seek ? (*lines)->Fork() : std::exchange(*lines, nullptr), /*paced=*/true);
  if (!feed.ok()) return feed.status();
  view.origin = FLAGS_replay;
  view.recorded = true;
  return RunSession(signals, [&] {
    return can_seek ? top::MakeReplaySession(std::move(view), **lines)
                    : top::MakeStreamSession(std::move(view), *std::move(feed), interval);
  });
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
  const char* const no_color = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe)
  const top::Style style{OutputCharset(), no_color == nullptr || *no_color == '\0'};
  if (!FLAGS_replay.empty()) return TopOnRecording({.style = style}, *interval, signals);
  if (UrlIsList()) {
    absl::StatusOr<std::vector<NamedFeed>> feeds = MachineFeedsFromFlags();
    if (!feeds.ok()) return feeds.status();
    return RunSession(
        signals, [&] { return top::MakeMachinesSession(style, *std::move(feeds), *interval); });
  }
  absl::StatusOr<FeedChoice> choice = FeedFromFlags(0, /*paced=*/true);
  if (!choice.ok()) return choice.status();
  return RunSession(signals, [&] {
    return top::MakeStreamSession(
        {.style = style, .origin = choice->origin, .recorded = choice->recorded},
        std::move(choice->feed), *interval);
  });
}

}  // namespace

CliCommand TopCommand() {
  static const std::string usage = absl::StrCat("[", OperandFlag().top_operand, "...]");
  return {
      .name = "top",
      .summary = "Show a live view in the terminal. Press ? for the keys.",
      .operands = {usage, 0, SIZE_MAX},
      .flags = WithFeedFlags({}),
      .examples = {"accelstat top", "accelstat top --url=board",
                   "accelstat top --url=board-1,board-2", "accelstat top --replay=run.jsonl.gz"},
      .run = Top};
}

}  // namespace accelstat
