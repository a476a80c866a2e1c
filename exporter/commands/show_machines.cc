#include "exporter/commands/show_machines.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "exporter/cli/output.h"

namespace accelstat {
namespace {

constexpr std::chrono::milliseconds kMachinePollPeriod(25);

absl::Status FailIfMissed(const std::vector<bool>& missed) {
  const auto count = absl::c_count(missed, true);
  if (count == 0) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("could not read ", count, " of ", missed.size(), " machines"));
}

// Waits until each machine has answered or failed, but at most 2 s longer than for the first
// sample.
bool AwaitFirstAnswers(Machines& machines, const StopSignals& signals) {
  std::optional<Feed::Clock::time_point> deadline;
  const auto any_is = [&](Link link) {
    return absl::c_any_of(machines.states(),
                          [&](const MachineState& machine) { return machine.link == link; });
  };
  while (signals.SleepUntil(Feed::Clock::now() + kMachinePollPeriod)) {
    machines.Collect();
    if (!deadline && any_is(Link::kUp)) deadline = Feed::Clock::now() + std::chrono::seconds(2);
    if (!any_is(Link::kWaiting) || (deadline && Feed::Clock::now() >= *deadline)) return true;
  }
  return false;
}

}  // namespace

absl::Status ShowMachineTables(Machines& machines, absl::Duration interval, uint64_t count,
                               const StopSignals& signals) {
  if (!AwaitFirstAnswers(machines, signals)) return absl::OkStatus();
  const std::vector<MachineState>& states = machines.states();
  std::vector<bool> missed(states.size());
  for (uint64_t shown = 0;;) {
    const Feed::Clock::time_point due = Feed::Clock::now() + absl::ToChronoNanoseconds(interval);
    for (size_t i = 0; i < states.size(); ++i) missed[i] = missed[i] || states[i].link != Link::kUp;
    const std::string table = RenderOverview(states, OutputCharset());
    if (absl::Status status = Print(shown > 0 ? "\n" + table : table); !status.ok()) return status;
    if (++shown == count || !signals.SleepUntil(due)) return FailIfMissed(missed);
    machines.Collect();
  }
}

absl::Status ShowMachineSamples(Machines& machines, absl::Duration interval, uint64_t count,
                                const StopSignals& signals, const MachineRenderer& render) {
  const std::vector<MachineState>& states = machines.states();
  std::vector<bool> missed(states.size());
  std::vector<uint64_t> left(states.size(), count == 0 ? UINT64_MAX : count);
  // When a machine's problem counts again. Unset while the machine has none.
  std::vector<std::optional<Feed::Clock::time_point>> problem_due(states.size());
  while (absl::c_any_of(left, [](uint64_t samples) { return samples > 0; }) &&
         signals.SleepUntil(Feed::Clock::now() + kMachinePollPeriod)) {
    const std::vector<Receiver::News> news = machines.Collect();
    const Feed::Clock::time_point now = Feed::Clock::now();
    std::string text;
    for (size_t i = 0; i < states.size(); ++i) {
      const MachineState& machine = states[i];
      for (const SnapshotPointer& snapshot : news[i].snapshots) {
        if (left[i] == 0) break;
        text += render(machine, snapshot.get());
        problem_due[i].reset();
        --left[i];
      }
      const bool has_problem = machine.link == Link::kDown || machine.link == Link::kSlow;
      if (!has_problem || left[i] == 0 || problem_due[i] > now) continue;
      if (!problem_due[i]) PrintMessage(absl::StrCat(machine.name, ": ", machine.problem));
      text += render(machine, nullptr);
      problem_due[i] = now + absl::ToChronoNanoseconds(interval);
      missed[i] = true;
      --left[i];
    }
    if (absl::Status status = Print(text); !status.ok()) return status;
  }
  return FailIfMissed(missed);
}

}  // namespace accelstat
