// Verdicts that the simulated machines cannot produce.

#include <functional>

#include "exporter/analysis/expectation.h"
#include "exporter/analysis/report_builder.h"
#include "gmock/gmock.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

// Fills in the snapshot at `seconds` after the command's start.
using Scenario = std::function<void(Snapshot&, double seconds)>;

// Returns the report for 1 s of baseline and 2 s of a command that uses 0.6 CPUs. The GPU is idle
// unless `scenario` changes it.
Report ReportFor(const Scenario& scenario, const char* expected = "gpu", double cpu_seconds = 1.2) {
  ReportBuilder builder(/*has_command=*/true);
  for (int sample = -10; sample <= 20; ++sample) {
    const double seconds = std::max(sample, 0) / 10.0;
    Snapshot snapshot{.host = Host()};
    snapshot.devices = {
        {.name = "gpu0", .kind = "gpu", .engines = {{{"gfx"}, Basis::kClients, 0, 0}}}};
    snapshot.processes = {
        {.pid = 7, .cpu = CpuTime{0.6 * seconds}, .cpu_ratio = 0.6, .watched = true}};
    scenario(snapshot, seconds);
    if (sample <= 0) snapshot.processes.clear();
    builder.Add(snapshot, {0.1, /*in_baseline=*/sample <= 0});
  }
  Report report = builder.BuildForCommand({{.cpu = CpuTime{cpu_seconds}}, 2, 0.1});
  report.expectation = Expectation::Parse(expected)->Check(report, report.probe_failing);
  return report;
}

void UseGpu(Snapshot& snapshot, double seconds, double load) {
  snapshot.devices[0].engines[0].busy_seconds = load * seconds;
  snapshot.devices[0].engines[0].busy_ratio = seconds > 0 ? load : 0;
  snapshot.processes[0].devices = {{"gpu0", true, {{{"gfx"}, load * seconds, load}}}};
  snapshot.processes[0].devices[0].timed = true;
}

std::string CannotTellReason(const Report& report) {
  EXPECT_EQ(report.expectation->met, Answer::kCannotTell);
  EXPECT_THAT(report.verdict, ::testing::StartsWith("cannot tell"));
  if (!report.devices.empty()) {
    EXPECT_NE(report.devices[0].cure, "") << report.expectation->reason;
  }
  return report.expectation->reason;
}

TEST(RunVerdict, IsNoOnlyIfEverythingWasObserved) {
  const Scenario nothing = [](Snapshot&, double) {};
  EXPECT_EQ(ReportFor(nothing).expectation->met, Answer::kNo);
  EXPECT_THAT(CannotTellReason(ReportFor(nothing, "gpu", /*cpu_seconds=*/1.2 + 0.8)),
              HasSubstr("800 ms of CPU time"));

  const std::pair<Scenario, const char*> cases[] = {
      {[](Snapshot& s, double) {
         s.devices[0].engines.clear();
         s.processes[0].devices = {{"gpu0", true}};
       },
       "no busy time"},
      {[](Snapshot& s, double t) { s.devices.resize(t < 1 ? 1 : 0); }, "missing for a part"},
      {[](Snapshot& s, double) { s.processes[0].unreadable = true; }, "cannot be read"},
      {[](Snapshot& s, double) { s.devices[0].accounting.users_hidden = true; }, "no busy time"},
      {[](Snapshot& s, double) {
         s.processes[0].devices = {{"gpu0", true}};
       },
       "no busy time"},
      {[](Snapshot& s, double t) {
         if (t > 1.85) UseGpu(s, t, 0);
       },
       "too briefly"},
      {[](Snapshot& s, double t) {
         UseGpu(s, t, 0);
         s.devices[0].accounting.uncounted_work = "ROCm work";
         s.processes[0].devices[0].uncounted = true;
       },
       "ROCm"},
      {[](Snapshot& s, double) {
         s.devices = {{.name = "gpu0", .kind = "gpu", .energy_joules = 0}};
         s.devices[0].energy_age_seconds = 60;
         s.processes[0].devices = {{"gpu0", true}};
       },
       "no busy time"},
      {[](Snapshot& s, double) {
         s.devices.clear();
         s.probes = {{"neuron", true, /*up=*/false}};
       },
       "probe is failing"}};
  for (const auto& [scenario, reason] : cases) {
    EXPECT_THAT(CannotTellReason(ReportFor(scenario)), HasSubstr(reason));
  }
}

TEST(RunExpectation, AllowsForTheIntervalLostAtExit) {
  const Scenario half = [](Snapshot& s, double t) { UseGpu(s, t, 0.5); };
  EXPECT_EQ(ReportFor(half, "gpu0:49%").expectation->met, Answer::kYes);
  // An interval is 5 % of this run.
  EXPECT_EQ(ReportFor(half, "gpu0:54").expectation->met, Answer::kCannotTell);
  EXPECT_EQ(ReportFor(half, "gpu0:56").expectation->met, Answer::kNo);
  EXPECT_EQ(ReportFor(half, "gpu1").expectation->reason, "this machine has no gpu1");
}

TEST(RunBottlenecks, IncludeEvidence) {
  const Report report = ReportFor([](Snapshot& s, double t) {
    UseGpu(s, t, 0.5);
    s.devices[0].throttled["thermal"] = t > 1.55;
    s.devices[0].memory = {{Location::kDevice, Basis::kMeasured, 98, 100}};
    s.processes[0].busiest_thread_ratio = 0.99;
    s.host->pressure_seconds["memory"] = 500 + 0.05 * t;
  });
  const auto says = [](const char* text) { return Field(&Bottleneck::evidence, text); };
  EXPECT_THAT(report.held_back,
              ElementsAre(says("gpu0 was throttled (temperature) for 25% of the time"),
                          says("the memory of gpu0 filled up: 98/100 B"),
                          says("a thread used at least 90% of a CPU for 100% of the time"),
                          says("tasks were stalled on memory for 5% of the time")));
}

TEST(RunTimeline, StaysBoundedAndKeepsItsMean) {
  Timeline timeline(/*has_command=*/false);
  for (int second = 1; second <= 8000; ++second) {
    timeline.Add({.host = Host{.cpu_busy_ratio = second % 8 == 0 ? 1 : 0}}, second);
  }
  ASSERT_EQ(timeline.points().size(), Timeline::kMaxPoints);
  EXPECT_EQ(timeline.points().back().seconds, 8000);
  for (const TimelinePoint& point : timeline.points()) {
    EXPECT_DOUBLE_EQ(point.host.at("cpu_ratio"), 1.0 / 8);
  }
}

}  // namespace
}  // namespace accelstat
