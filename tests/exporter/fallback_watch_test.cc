#include "exporter/views/fallback_watch.h"

#include <functional>

#include "gmock/gmock.h"

namespace accelstat {
namespace {

// Changes the snapshot that is taken at `second`.
using SnapshotChange = std::function<void(Snapshot& snapshot, double second)>;

// Watches a process that holds an idle NPU and keeps two CPUs busy. Returns the warnings, joined.
std::string WarningsAfter(int seconds, const SnapshotChange& change = nullptr) {
  FallbackWatch watch;
  for (int second = 0; second <= seconds; ++second) {
    Process process{.pid = 7, .labels = {"detect"}};
    process.cpu = CpuTime{.user_seconds = 2.0 * second};
    process.devices = {{.device = "npu0", .attached = true, .engines = {{{"npu"}, 0, 0.0}}}};
    Snapshot snapshot{.time = absl::FromUnixSeconds(second),
                      .devices = {{.name = "npu0"}},
                      .processes = {process}};
    if (change) change(snapshot, second);
    watch.Add(snapshot);
  }
  std::string texts;
  for (const ProcessWarning& warning : watch.warnings()) texts += warning.text;
  return texts;
}

TEST(FallbackWatch, WarnsAfterFiveSecondsOnTheCpuAlone) {
  EXPECT_EQ(WarningsAfter(4), "");
  EXPECT_EQ(WarningsAfter(5),
            "detect keeps 2.0 CPUs busy, and holds npu0 but runs almost no model work there. "
            "It may have fallen back to the CPU.");
}

TEST(FallbackWatch, AllowsAMinuteBetweenTwoBatchesOnTheDevice) {
  const auto work_at_3 = [](Snapshot& snapshot, double second) {
    snapshot.processes[0].devices[0].engines[0].busy_seconds = second < 3 ? 0 : 0.05;
  };
  EXPECT_EQ(WarningsAfter(62, work_at_3), "");
  EXPECT_NE(WarningsAfter(63, work_at_3), "");
}

TEST(FallbackWatch, KeepsWarningThroughAShortRestAndThroughFailedRuns) {
  const auto rest_and_fail = [](Snapshot& snapshot, double second) {
    snapshot.processes[0].cpu->user_seconds = 2 * std::min(second, 8.0);
    snapshot.processes[0].runtime.executions["failed"] = {second};
  };
  EXPECT_THAT(WarningsAfter(9, rest_and_fail), ::testing::StartsWith("detect keeps 1.6 CPUs busy"));
}

TEST(FallbackWatch, WaitsForACountThatIsLate) {
  const auto late = [](Snapshot& snapshot, double) {
    snapshot.devices[0].accounting.delay_seconds = 10;
  };
  EXPECT_EQ(WarningsAfter(19, late), "");
  EXPECT_NE(WarningsAfter(20, late), "");
}

TEST(FallbackWatch, IsSilentWhereTheProcessMayBeUsingADevice) {
  const SnapshotChange changes[] = {
      [](Snapshot& now, double) { now.processes[0].busy_unknown["npu0"] = Doubt::kShared; },
      [](Snapshot& now, double) { now.probes.emplace_back().up = false; },
      [](Snapshot& now, double second) {
        now.processes[0].runtime.executions["completed"] = {second};
      },
      [](Snapshot& now, double second) { now.processes[0].cpu->user_seconds = 0.4 * second; },
      [](Snapshot& now, double) { now.processes[0].devices.clear(); }};
  for (const SnapshotChange& change : changes) {
    EXPECT_EQ(WarningsAfter(9, change), "") << "change " << &change - changes;
  }
}

}  // namespace
}  // namespace accelstat
