#include "exporter/views/overview.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/views/natural_order.h"
#include "exporter/views/table/table.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/screen.h"
#include "gmock/gmock.h"
#include "tests/exporter/example.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

MachineState UpMachine(std::string name, Snapshot snapshot = Example()) {
  return {std::move(name), Link::kUp, "", std::make_shared<Snapshot>(std::move(snapshot))};
}

std::vector<std::string> OverviewLines(const std::vector<MachineState>& machines) {
  return absl::StrSplit(RenderOverview(machines, Charset::kUtf8), '\n');
}

TEST(NaturalOrder, NumbersAreComparedByValue) {
  const std::string huge(30, '9');
  const std::vector<std::string> sorted = {
      "",         "10.0.0.9",  "10.0.0.10", "worker",         "worker-02",
      "worker-2", "worker-2a", "worker-10", "worker-" + huge, "worker-a"};
  for (size_t i = 0; i < sorted.size(); ++i) {
    for (size_t j = 0; j < sorted.size(); ++j)
      EXPECT_EQ(NaturalLess(sorted[i], sorted[j]), i < j) << sorted[i] << " " << sorted[j];
  }
}

TEST(UrlList, ACommaInAPathSeparatesOnlyBeforeAScheme) {
  EXPECT_THAT(SplitUrls("a,b:1, [::1]:2,"), ElementsAre("a", "b:1", "[::1]:2"));
  EXPECT_THAT(SplitUrls("a\r\n\nhttp://b/,c\n"), ElementsAre("a", "http://b/", "c"));
  EXPECT_THAT(SplitUrls("http://a/x,y"), ElementsAre("http://a/x,y"));
  EXPECT_THAT(SplitUrls("http://a/x,https://b/y\nc"),
              ElementsAre("http://a/x", "https://b/y", "c"));
}

TEST(UrlList, ACommaAfterARouteOrAtTheEndIsNotPartOfThePath) {
  EXPECT_THAT(SplitUrls("a:1/metrics,b:1/x/api/snapshot,c/metrics/,d"),
              ElementsAre("a:1/metrics", "b:1/x/api/snapshot", "c/metrics/", "d"));
  EXPECT_THAT(SplitUrls("a/x,y/metrics,b"), ElementsAre("a/x,y/metrics", "b"));
  EXPECT_THAT(SplitUrls("a/x,\r\nb/y\r,"), ElementsAre("a/x", "b/y"));
}

TEST(Overview, HasARowPerDeviceAndNoOldFiguresOfAMachineThatIsDown) {
  MachineState down = UpMachine("b");
  down.link = Link::kDown;
  down.problem = "connection refused";
  EXPECT_THAT(OverviewLines({UpMachine("a"), down, UpMachine("c", Snapshot())}),
              ElementsAre("MACHINE DEVICE      BUSY       MEMORY  POWER TEMP PROCESS",
                          "a       gpu0         75% 6.0/16.0 GiB  120 W 61°C llm-0",
                          "a       npu0   awake 43%            -      -    - -",
                          "b       DOWN: connection refused", "c       no accelerator found", "",
                          StartsWith("3 machines, 1 down."), ""));
}

TEST(Overview, LongNamesLoseWhatTheyShare) {
  EXPECT_THAT(OverviewLines({UpMachine("board-1.lab.example.com:9000"),
                             UpMachine("board-11.lab.example.com:9000")})[3],
              StartsWith("board-11 gpu0"));
  EXPECT_THAT(OverviewLines({UpMachine("https://gateway.example.com/board-1"),
                             UpMachine("https://gateway.example.com/board-2")})[3],
              StartsWith("../board-2 gpu0"));
}

TEST(Overview, AProcessWithUncountedWorkIsTheMainUserIfOthersDoNotExplainTheLoad) {
  Snapshot snapshot = Example();
  snapshot.processes[0].devices = {{"gpu0", true}};
  snapshot.processes[0].busy_unknown = {{"gpu0", Doubt::kUncounted}};
  EXPECT_THAT(OverviewLines({UpMachine("a", snapshot)})[1], EndsWith(" llm-0 +1"));
  snapshot.processes[1].devices[0].engines.pop_back();  // 12.5 of the device's 75 % remain.
  EXPECT_THAT(OverviewLines({UpMachine("a", snapshot)})[1], EndsWith(" ollama? +1"));
}

// Returns the row of a device on which ollama's load is unknown, and llm-0 has the load `known`.
std::string RowWithUnknownUser(std::vector<Engine> engines, std::vector<EngineUse> known) {
  Snapshot snapshot = Example();
  snapshot.devices[0].utilization_ratio = Busiest(LoadByClass(engines)).value_or(ClassLoad()).ratio;
  snapshot.devices[0].engines = std::move(engines);
  snapshot.processes[0].devices = {{"gpu0", true}};
  snapshot.processes[0].busy_unknown = {{"gpu0", Doubt::kUncounted}};
  snapshot.processes[1].devices[0].engines = std::move(known);
  return OverviewLines({UpMachine("a", snapshot)})[1];
}

TEST(Overview, VideoWorkExplainsOnlyTheLoadOfAVideoEngine) {
  const auto row = [](double gpu) {
    return RowWithUnknownUser(
        {{{"gpu"}, Basis::kSampled, 0, gpu}, {{"dec"}, Basis::kClients, 0, 0.4}},
        {{{"dec"}, 0, 0.4}});
  };
  EXPECT_THAT(row(0.7), EndsWith(" ollama? +1"));
  EXPECT_THAT(row(0.1), EndsWith(" llm-0 +1"));
}

TEST(Overview, AProcessOnOneCoreOfEightExplainsAnEighth) {
  const auto row = [](double other_cores) {
    std::vector<Engine> cores = {{{"compute", 0}, Basis::kMeasured, 0, 1.0}};
    for (int core = 1; core < 8; ++core)
      cores.push_back({{"compute", core}, Basis::kMeasured, 0, other_cores});
    return RowWithUnknownUser(cores, {{{"compute", 0}, 0, 1.0}});
  };
  EXPECT_THAT(row(0.2), EndsWith(" ollama? +1"));  // 7 * 0.2 cores are more than one.
  EXPECT_THAT(row(0.1), EndsWith(" llm-0 +1"));
}

TEST(Overview, AVanishedDeviceShowsInBothLayouts) {
  Snapshot one_lost = Example();
  one_lost.devices.pop_back();
  one_lost.missing_devices = {"npu0"};
  const Snapshot all_lost{.missing_devices = {"npu0"}};
  const std::vector machines = {UpMachine("a", one_lost), UpMachine("b", all_lost)};
  EXPECT_THAT(OverviewLines(machines),
              ElementsAre("MACHINE DEVICE     BUSY       MEMORY  POWER TEMP PROCESS",
                          "a       gpu0        75% 6.0/16.0 GiB  120 W 61°C llm-0",
                          "a       npu0!  VANISHED            -      -    - -",
                          "b       npu0!  VANISHED            -      -    - -", "",
                          StartsWith("2 machines."), "- a: Vanished: npu0 (see the kernel's log)",
                          "- b: Vanished: npu0 (see the kernel's log)", ""));
  const auto row = [&](size_t index, size_t columns) {
    return MakeOverview(machines, /*by_machine=*/true, columns, Charset::kUtf8).rows.at(index).text;
  };
  EXPECT_THAT(row(0, 80), StartsWith("a       npu0! VANISHED  gpu0 75% "));
  EXPECT_THAT(row(0, 50), StartsWith("a       npu0! VANISHED  +1 "));
  EXPECT_THAT(row(1, 80), StartsWith("b       npu0! VANISHED "));
  top::View view{.snapshot = machines[0].snapshot};
  EXPECT_THAT(Render(view, 80, 24), HasSubstr("Vanished: npu0"));
  EXPECT_EQ(RenderTable(all_lost, Charset::kUtf8),
            "Every accelerator has vanished.\nVanished: npu0 (see the kernel's log)\n");
}

TEST(Overview, AProbeThatIsStartingMayYetFindADevice) {
  const Snapshot snapshot{
      .probes = {{.name = "neuron", .present = true, .up = true, .starting = true}}};
  EXPECT_EQ(OverviewLines({UpMachine("a", snapshot)})[1], "a       the neuron probe is starting");
  EXPECT_THAT(RenderTable(snapshot, Charset::kUtf8), StartsWith("The neuron probe is starting.\n"));
}

TEST(Overview, TwentyMachinesFitAndTheSelectionFollowsItsMachine) {
  std::vector<MachineState> machines;
  for (int i = 1; i <= 20; ++i) machines.push_back(UpMachine(absl::StrCat("board-", i)));
  top::OverviewView view;
  EXPECT_THAT(Render(view, machines, 80, 24), ContainsRegex("board-20 +gpu0 75%  npu0 awake 43%"));
  Press("x", view);
  EXPECT_THAT(Render(view, machines, 80, 24), Not(HasSubstr("board-11")));
  for (int i = 0; i < 3; ++i) Press("\x1b[B", view);
  EXPECT_THAT(Render(view, machines, 80, 24), HasSubstr("4/40 board-2"));
  machines[0].link = Link::kDown;
  EXPECT_THAT(Render(view, machines, 80, 24), HasSubstr("3/39 board-2"));
  for (const std::string_view key : {"\x1b[F", "x", "\x1b[5~", "?"}) {
    Press(key, view);
    for (const auto& [columns, rows] : {std::pair{1, 1}, {50, 12}, {61, 13}, {200, 60}}) {
      const std::string screen = Render(view, machines, columns, rows);
      EXPECT_EQ(std::count(screen.begin(), screen.end(), '\n'), rows - 1);
    }
  }
}

TEST(Top, PodsAreSortedNaturally) {
  Snapshot snapshot = Example();
  snapshot.processes[0].labels = {"python3", "ml", "worker-10"};
  snapshot.processes[1].labels = {"python3", "ml", "worker-2"};
  top::View view{.snapshot = std::make_shared<Snapshot>(snapshot), .sort = top::SortKey::kPod};
  const std::string screen = Render(view, 120, 24);
  EXPECT_THAT(screen.substr(screen.find("ml/worker-")), StartsWith("ml/worker-2 "));
}

TEST(Top, AnEmptyListClaimsNothingWhileProcessesAreUnreadable) {
  Snapshot snapshot = Example();
  snapshot.processes.clear();
  top::View view{.snapshot = std::make_shared<Snapshot>(snapshot)};
  EXPECT_THAT(Render(view, 80, 24), HasSubstr("No process has an accelerator open"));
  snapshot.processes_unreadable = 3;
  view.snapshot = std::make_shared<Snapshot>(snapshot);
  EXPECT_THAT(Render(view, 80, 24), HasSubstr("some may be hidden"));
}

TEST(Top, UnusedEnginesGiveWayToProcessesOnAShortScreen) {
  Snapshot snapshot = Example();
  snapshot.devices[0].engines.push_back({{"video"}, Basis::kClients, 0, 0.0});
  top::View view{.snapshot = std::make_shared<Snapshot>(snapshot)};
  view.history.Add(snapshot);
  EXPECT_THAT(Render(view, 80, 24), HasSubstr("video"));
  EXPECT_THAT(Render(view, 80, 15), testing::AllOf(HasSubstr("render"), Not(HasSubstr("video"))));
}

}  // namespace
}  // namespace accelstat
