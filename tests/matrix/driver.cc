// Does what `run` or `serve` does, with the real probes, in the simulated time of the program that
// started it (session.py). It takes one order after another from standard input:
//
//   run|serve ROOTFS root|user INTERVAL_SECONDS WATCH [PROBE_FLAG=VALUE...]
//
// WATCH is the pid of the command's parent for `run`, and the value of --watch for `serve`. While
// it carries out an order, the driver writes these lines:
//
//   sleep NANOSECONDS   Asks for the clock to move to that time, or until the command exits.
//   start               Asks for the command to start.
//   NAME BYTES          Is followed by a result of that length: report, text, expect or scrape.
//   done
//
// The reply to `sleep` and `start` is any number of `protect PATTERN` and `tool LINE`, and then
// `now NANOSECONDS`, or `exit NANOSECONDS CPU_SECONDS` at the command's exit.

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "exporter/analysis/expectation.h"
#include "exporter/analysis/run_schedule.h"
#include "exporter/report/formats.h"
#include "metrics/registry.h"
#include "platform/sampler/sampler.h"
#include "tests/matrix/staged_os.h"
#include "tests/support/stepped_sampler.h"

namespace accelstat {
namespace {

constexpr absl::Duration kBaseline = absl::Seconds(2);
constexpr absl::Duration kScrapeInterval = absl::Minutes(1);

// The phases that every command marks, with their starts in milliseconds. One is shorter than a
// sample, and one comes twice. verdicts.py has the same list.
constexpr std::pair<const char*, int> kMarks[] = {
    {"early", 230}, {"blink", 1310}, {"early", 1340}, {"late", 1470}};

void Emit(std::string_view name, std::string_view text) {
  std::cout << name << ' ' << text.size() << '\n' << text;
}

// The driver's side of the conversation.
class Stage {
 public:
  explicit Stage(StagedOs& os) : os_(os) { SleepUntil(now_); }

  void SleepUntil(RunSchedule::Time time) {
    Ask(absl::StrCat("sleep ", std::chrono::nanoseconds(time.time_since_epoch()).count()));
  }
  void SleepFor(absl::Duration length) { SleepUntil(now_ + absl::ToChronoNanoseconds(length)); }
  void StartCommand() { Ask("start"); }

  RunSchedule::Time now() const { return now_; }
  bool exited() const { return exited_; }
  double cpu_seconds() const { return cpu_seconds_; }

 private:
  void Ask(std::string_view request) {
    std::cout << request << '\n' << std::flush;
    std::string verb;
    std::string rest;
    while (std::getline(std::cin, verb, ' ') && std::getline(std::cin, rest)) {
      if (verb == "protect") {
        os_.Protect(rest);
      } else if (verb == "tool") {
        os_.AddToolOutput(rest + "\n");
      } else {
        int64_t nanoseconds = 0;
        std::istringstream(rest) >> nanoseconds >> cpu_seconds_;
        exited_ = exited_ || verb == "exit";
        now_ = RunSchedule::Time(std::chrono::nanoseconds(nanoseconds));
        os_.SetClock(absl::Nanoseconds(nanoseconds));
        return;
      }
    }
    std::_Exit(1);  // The other side has failed, and says why.
  }

  StagedOs& os_;
  RunSchedule::Time now_;
  bool exited_ = false;
  double cpu_seconds_ = 0;
};

// Returns a line for each device, with the first letter of the answer to --expect=KIND:PERCENT for
// each percentage from 0 to 100.
std::string CheckExpectations(const Report& report) {
  std::string text;
  for (const DeviceReport& device : report.devices) {
    absl::StrAppend(&text, device.device, " ");
    for (int percent = 0; percent <= 100; ++percent) {
      const Expectation expectation =
          Expectation::Parse(absl::StrCat(device.kind, ":", percent)).value();
      text += Name(expectation.Check(report, /*probe_failing=*/false).met).front();
    }
    text += '\n';
  }
  return text;
}

void Run(Stage& stage, SteppedSampler& sampler, absl::Duration interval) {
  Snapshot first = sampler.Sample();
  for (; IsStarting(first); first = sampler.Sample()) stage.SleepFor(interval);
  RunSchedule schedule(interval, first, stage.now());
  while (const std::optional<RunSchedule::Time> due = schedule.DueInBaseline(kBaseline)) {
    stage.SleepUntil(*due);
    schedule.Add(sampler.Sample(), stage.now(), /*in_baseline=*/true);
  }

  stage.StartCommand();
  const RunSchedule::Time started = stage.now();
  schedule.StartCommand(started);
  size_t marked = 0;
  const auto take_marks = [&] {
    for (; marked < std::size(kMarks); ++marked) {
      const RunSchedule::Time time = started + std::chrono::milliseconds(kMarks[marked].second);
      if (time > stage.now()) break;
      schedule.Mark({.name = kMarks[marked].first, .time = time});
    }
  };
  for (stage.SleepUntil(schedule.Due()); !stage.exited(); stage.SleepUntil(schedule.Due())) {
    take_marks();
    schedule.Add(sampler.Sample(), stage.now(), /*in_baseline=*/false);
  }
  take_marks();
  const RunSchedule::Time exited = stage.now();
  const CommandFacts facts{
      .command = {.name = "infer", .exit_status = 0, .cpu = CpuTime{stage.cpu_seconds(), 0}},
      .wall_seconds = std::chrono::duration<double>(exited - started).count(),
      .interval_seconds = absl::ToDoubleSeconds(interval)};
  while (const std::optional<RunSchedule::Time> due = schedule.DueAfterExit(exited)) {
    stage.SleepUntil(*due);
    schedule.Add(sampler.Sample(), stage.now(), /*in_baseline=*/false);
  }

  Report report = schedule.builder().BuildForCommand(facts);
  report.timeline.clear();
  Emit("report", ToJson(report));
  Emit("text", ToPlainText(report, Charset::kAscii));
  Emit("expect", CheckExpectations(report));
  for (const PhaseReport& phase : report.phases) {
    Emit("expect", CheckExpectations({.wall_seconds = phase.seconds, .devices = phase.devices}));
  }
}

void Serve(Stage& stage, SteppedSampler& sampler, absl::Duration interval) {
  sampler.Sample();
  stage.StartCommand();
  absl::Duration since_scrape;
  for (stage.SleepFor(interval); !stage.exited(); stage.SleepFor(interval)) {
    Snapshot snapshot = sampler.Sample();
    since_scrape = (since_scrape + interval) % kScrapeInterval;
    if (since_scrape != absl::ZeroDuration()) continue;
    Emit("scrape", Registry(std::make_shared<const Snapshot>(std::move(snapshot))).Text());
  }
}

void CarryOut(const std::string& order) {
  std::istringstream words(order);
  std::string mode;
  std::string rootfs;
  std::string privilege;
  double interval_seconds = 0;
  std::string watch;
  words >> mode >> rootfs >> privilege >> interval_seconds >> watch;
  ProbeOptions options{.interval = absl::Seconds(interval_seconds),
                       .watch = mode == "run" ? WatchList::DescendantsOf(std::stoi(watch))
                                              : WatchList::Parse(watch).value()};
  for (std::string flag; words >> flag;) {
    options.flags[flag.substr(0, flag.find('='))] = flag.substr(flag.find('=') + 1);
  }
  const auto os = std::make_shared<StagedOs>(OpenOs(rootfs).value(), privilege == "root");
  Stage stage(*os);
  SteppedSampler sampler(os, options);
  (mode == "run" ? Run : Serve)(stage, sampler, options.interval);
}

}  // namespace
}  // namespace accelstat

int main() {
  std::ios::sync_with_stdio(false);
  for (std::string order; std::getline(std::cin, order);) {
    accelstat::CarryOut(order);
    std::cout << "done\n" << std::flush;
  }
}
