#include "exporter/views/overview.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "exporter/cli/feed_flags.h"
#include "exporter/views/natural_order.h"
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
