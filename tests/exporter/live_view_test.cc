#include <cmath>

#include "absl/strings/str_split.h"
#include "exporter/http/client.h"
#include "exporter/http/page_history.h"
#include "exporter/views/history.h"
#include "exporter/views/memory_tree.h"
#include "exporter/views/top/keys.h"
#include "exporter/views/top/screen.h"
#include "gmock/gmock.h"
#include "metrics/snapshot_json.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

Snapshot WithPower(int second, std::optional<double> watts) {
  return {.time = absl::FromUnixSeconds(second),
          .devices = {{.name = "gpu0", .power_watts = watts}}};
}

TEST(History, KeepsGapsAndDropsOldPointsAndEndedSeries) {
  History history(3);
  const History::Key key{"", "gpu0", "power"};
  for (const int second : {1, 2, 3, 4}) {
    history.Add(WithPower(second, second == 3 ? std::nullopt : std::optional<double>(second)));
  }
  EXPECT_THAT(*history.Find(key), ElementsAre(2, IsNan(), 4));
  EXPECT_THAT(history.ToJson(2, absl::Seconds(1), absl::Seconds(1)),
              HasSubstr(R"("times":[3.000,4.000])"));
  EXPECT_THAT(history.ToJson(2, absl::Seconds(1), absl::Seconds(1)),
              HasSubstr(R"("values":[null,4])"));
  history.Add(WithPower(3, 9));  // The clock was set back.
  EXPECT_THAT(*history.Find(key), ElementsAre(2, 9));
  for (const int second : {5, 6, 7}) history.Add(WithPower(second, std::nullopt));
  EXPECT_EQ(history.Find(key), nullptr);
}

TEST(History, PageKeepsFiveMinutesEvenWithSparseSamples) {
  PageHistory history(absl::Seconds(1));
  for (int second = 100; second <= 900; second += 100) history.Add(WithPower(second, second));
  EXPECT_THAT(history.ToJson(0, absl::Seconds(20)),
              ::testing::AllOf(HasSubstr(R"("longest_gap_seconds":20,"times":[600.000,)"),
                               HasSubstr(R"("values":[600,700,800,900])")));
}

TEST(History, SparsePointsAreMeansUnlessTheCountersAreLate) {
  for (const double delay_seconds : {0, 10}) {
    History history(9, /*mean_after=*/absl::Seconds(2));
    // The rate covers only the last second, in which the engine was idle.
    for (const auto& [second, busy_seconds] : {std::pair(0, 0.0), {20, 5.0}, {21, 5.5}}) {
      Device device{.name = "gpu0", .engines = {{{"video"}, Basis::kMeasured, busy_seconds, 0.0}}};
      device.accounting.delay_seconds = delay_seconds;
      history.Add({.time = absl::FromUnixSeconds(second), .devices = {device}});
    }
    EXPECT_THAT(*history.Find({"", "gpu0", "load", "video"}),
                ElementsAre(0, delay_seconds > 0 ? 0 : 0.25, 0));
  }
}

TEST(MemoryTree, ParentIsTheSumAndModelsAreNotCountedTwice) {
  Process process{
      .devices = {{.device = "neuron0", .memory = {{"device", Location::kDevice, 1000}}}}};
  process.runtime.models = {{1, "a", 0, 300, 5, "neuron0"}, {2, "b", 1, 200, 5, "neuron0"}};
  process.runtime.memory_categories = {{Location::kDevice, "constants", 400, 0, "neuron0"}};
  const MemoryNode device = MemoryTree({&process}, {.devices = {{.name = "neuron0"}}}).at(0);
  std::vector<std::pair<std::string, uint64_t>> children;
  for (const MemoryNode& child : device.children)
    children.emplace_back(child.name, *child.device_bytes);
  using ::testing::Pair;
  EXPECT_THAT(children, ElementsAre(Pair("core 0", 400), Pair("core 1", 200), Pair("other", 400)));
  EXPECT_EQ(device.device_bytes, 1000);
  EXPECT_EQ(device.system_bytes, 10);
}

TEST(Url, HasTheUsualShortForms) {
  const std::pair<const char*, const char*> cases[] = {{"board", "http://board:10137"},
                                                       {"[::1]", "http://[::1]:10137"},
                                                       {"board:9/", "http://board:9"},
                                                       {"http://a/b/metrics", "http://a:80/b"},
                                                       {"https://a", "https://a:443"},
                                                       {"ftp://a", "http://:0"},
                                                       {"a:b", "http://:0"},
                                                       {"a/b\r\nX: y", "http://:0"},
                                                       {":80", "http://:0"}};
  for (const auto& [text, url] : cases)
    EXPECT_EQ(ParseUrl(text).value_or(Url()).ToString(), url) << text;
}

// Under the sanitizers, this test finds negative widths and indexes.
TEST(Top, ScreenIsFilledForEveryMachineSizeAndState) {
  const std::string recording = SourceFile("tests/recordings/version-1.jsonl");
  for (const std::string_view line : absl::StrSplit(recording, '\n', absl::SkipEmpty())) {
    top::View view{.snapshot = std::make_shared<Snapshot>(ParseSnapshot(line).value())};
    view.history.Add(*view.snapshot);
    for (const char key : std::string_view("1xd1vmvsssssf?")) {
      top::Press(std::string(1, key), view);
      for (const auto& [columns, rows] :
           {std::pair{1, 1}, {50, 12}, {61, 13}, {80, 24}, {200, 60}}) {
        const std::string screen = top::Render(view, columns, rows);
        ASSERT_EQ(std::count(screen.begin(), screen.end(), '\n'), rows - 1);
        if (rows > 1) {
          ASSERT_THAT(screen.substr(screen.rfind('\n')), HasSubstr("q quit"));
        }
      }
    }
  }
}

}  // namespace
}  // namespace accelstat
