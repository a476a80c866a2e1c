#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "exporter/commands/top_player.h"
#include "exporter/feed/gzip_writer.h"
#include "exporter/feed/indexed_recording.h"
#include "gmock/gmock.h"
#include "metrics/snapshot_json.h"

namespace accelstat {
namespace {

// The parameter says whether the recording is gzipped.
class Replay : public testing::TestWithParam<bool> {
 protected:
  ~Replay() override { unlink(path_.c_str()); }

  static std::string LineAt(int64_t second, size_t padding = 0) {
    const Device device{.name = "gpu0",
                        .model = std::string(padding, 'x'),
                        .power_watts = static_cast<double>(second)};
    return ToJson(
        {.time = absl::FromUnixSeconds(second), .accelstat_version = "1", .devices = {device}});
  }

  std::string Encode(const std::string& text) { return GetParam() ? *gzip_.Compress(text) : text; }
  void Write(const std::string& bytes) const { std::ofstream(path_, std::ios::app) << bytes; }
  void Record(int first, int end, size_t padding = 0) {
    std::string bytes;
    for (int second = first; second < end; ++second) bytes += Encode(LineAt(second, padding));
    Write(bytes);
  }
  std::unique_ptr<LineReader> Open() const { return *LineReader::Open(path_); }

  static void Finish(IndexedRecording& recording) {
    while (!recording.complete()) recording.Extend();
  }

  // Returns the time of the snapshot that the view shows once the player has nothing left to do.
  int64_t Settle(top::Player& player) {
    while (player.Update(view_, 5) == absl::ZeroDuration()) {
    }
    return absl::ToUnixSeconds(view_.snapshot->time);
  }

  const std::string path_ = absl::StrCat(testing::TempDir(), "accelstat-replay-", getpid());
  GzipWriter gzip_;
  top::View view_{.playback = top::Playback(), .paused = true};
};

// The 1.2 MB of text take two gzip members.
TEST_P(Replay, SnapshotsAreReadInAnyOrderWithALimitedNumberOfBookmarks) {
  Record(0, 600, 2000);
  IndexedRecording recording(*Open(), /*bookmark_bytes=*/1);
  Finish(recording);
  ASSERT_EQ(recording.size(), 600);
  EXPECT_THAT(recording.bookmarks(),
              testing::AllOf(testing::Gt(IndexedRecording::kMaxBookmarks / 2),
                             testing::Le(IndexedRecording::kMaxBookmarks)));
  for (int step = 0; step < 600; ++step) {
    const int index = step * 277 % 600;
    ASSERT_EQ(absl::ToUnixSeconds(recording.Read(index)->time), index);
  }
  EXPECT_EQ(recording.Skipped(), "");
}

TEST_P(Replay, ALineThatWasHalfWrittenIsReadOnceTheFileHasGrown) {
  Record(0, 2);
  const std::string third = Encode(LineAt(2));
  Write(third.substr(0, 3));
  IndexedRecording recording(*Open());
  Finish(recording);
  EXPECT_EQ(recording.size(), 2);
  EXPECT_THAT(recording.Skipped(), testing::StartsWith("skipped line 3 "));
  Write(third.substr(3));
  recording.CheckForGrowth();
  Finish(recording);
  ASSERT_EQ(recording.size(), 3);
  EXPECT_EQ(absl::ToUnixSeconds(recording.Read(2)->time), 2);
  EXPECT_EQ(recording.Skipped(), "");
}

TEST_P(Replay, ACutAtAnyByteKeepsTheSnapshotsBeforeIt) {
  std::vector<uintmax_t> ends;
  for (int second = 0; second < 3; ++second) {
    Record(second, second + 1);
    ends.push_back(std::filesystem::file_size(path_));
  }
  Write(gzip_.Ending());
  for (uintmax_t size = std::filesystem::file_size(path_); size >= ends.front(); --size) {
    std::filesystem::resize_file(path_, size);
    const std::unique_ptr<Feed> feed = *OpenRecording(path_, /*paced=*/false);
    absl::StatusOr<SnapshotPointer> snapshot;
    int read = 0;
    while ((snapshot = feed->Take()).ok())
      ASSERT_EQ(absl::ToUnixSeconds((*snapshot)->time), read++);
    ASSERT_TRUE(absl::IsOutOfRange(snapshot.status())) << size;
    ASSERT_GE(read, std::upper_bound(ends.begin(), ends.end(), size) - ends.begin()) << size;
  }
}

TEST_P(Replay, NulBytesAfterACutAtAnyByteAddNoText) {
  Record(0, 3);
  Write(gzip_.Ending());
  const std::string text = LineAt(0) + LineAt(1) + LineAt(2);
  for (uintmax_t size = std::filesystem::file_size(path_); size >= 2; --size) {
    std::filesystem::resize_file(path_, size);
    std::filesystem::resize_file(path_, size + 40000);  // More than a fork reads at once.
    const std::unique_ptr<LineReader> lines = Open()->Fork();
    const std::string_view read = lines->PeekReadable(text.size()).value_or("");
    ASSERT_THAT(text,
                testing::StartsWith(std::string(read.substr(0, GetParam() ? read.size() : size))));
    IndexedRecording recording(*Open());
    Finish(recording);
    ASSERT_TRUE(recording.failure().ok()) << size;
    if (recording.size() < 3) {
      ASSERT_THAT(recording.Skipped(),
                  testing::StartsWith(absl::StrCat("skipped line ", recording.size() + 1, " ")));
    }
  }
}

TEST_P(Replay, EachBadLineIsCountedOnceHoweverOftenItIsMet) {
  const std::string looks_whole = R"({"version":1,"time":"1970-01-01T00:00:01Z","devices":[[]})";
  Record(0, 1);
  Write(Encode(looks_whole + "\nbad\nbad\nba"));
  IndexedRecording recording(*Open());
  Finish(recording);
  EXPECT_THAT(recording.Skipped(), testing::ContainsRegex("^skipped line 3 .* and 2 more: "));
  for (int pass = 0; pass < 2; ++pass) EXPECT_EQ(recording.Read(1), nullptr);
  EXPECT_THAT(recording.Skipped(), testing::ContainsRegex("^skipped line 2 .* and 3 more: "));
  Write(Encode("d\nbad\n"));
  Record(2, 3);
  recording.CheckForGrowth();
  Finish(recording);
  EXPECT_EQ(recording.size(), 3);
  EXPECT_THAT(recording.Skipped(), testing::ContainsRegex("^skipped line 2 .* and 4 more: "));
}

TEST_P(Replay, ASeekFillsTheGraphsWithTheSamplesBeforeIt) {
  Record(0, 100);
  top::Player player(*Open());
  EXPECT_EQ(Settle(player), 0);
  const auto graph = [&] { return *view_.history.Find({"", "gpu0", "power"}); };
  player.Seek(absl::Minutes(1));
  EXPECT_EQ(Settle(player), 60);
  EXPECT_THAT(graph(), testing::ElementsAre(55, 56, 57, 58, 59, 60));
  player.Seek(-absl::Seconds(10));
  player.Step(/*forwards=*/false);
  EXPECT_EQ(Settle(player), 49);
  EXPECT_THAT(graph(), testing::ElementsAre(44, 45, 46, 47, 48, 49));
  player.Seek(absl::InfiniteDuration());
  player.Step(/*forwards=*/true);
  EXPECT_EQ(Settle(player), 99);
  EXPECT_TRUE(view_.ended);
  player.Seek(-absl::InfiniteDuration());
  EXPECT_EQ(Settle(player), 0);
  EXPECT_FALSE(view_.ended);
}

TEST_P(Replay, ASeekCrossesAGapAndAClockThatWasSetBack) {
  for (const int second : {5000, 9000, 100, 101}) Record(second, second + 1);
  top::Player player(*Open());
  Settle(player);
  player.Seek(absl::Seconds(10));
  EXPECT_EQ(Settle(player), 9000);
  player.Seek(absl::Seconds(10));
  EXPECT_EQ(Settle(player), 101);
  EXPECT_EQ(view_.playback->length, absl::Seconds(4001));
  player.Seek(-absl::Seconds(10));
  player.Seek(-absl::Seconds(10));
  EXPECT_EQ(Settle(player), 5000);
}

INSTANTIATE_TEST_SUITE_P(PlainAndGzipped, Replay, testing::Bool());

}  // namespace
}  // namespace accelstat
