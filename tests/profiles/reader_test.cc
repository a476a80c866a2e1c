// Tests behaviour that all formats share. All input is synthetic.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "profiles/lines.h"
#include "profiles/node_table.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

std::string PlanLineNamed(std::string_view name) {
  return absl::StrCat(
      "Operation: a, Device Usage: <MLCPUComputeDevice>, Estimated Cost: 1, Name: ", name, "\n");
}

TEST(ReadProfile, AnEmptyFileHasItsOwnMessage) {
  EXPECT_THAT(ErrorOf(""), HasSubstr("empty"));
  EXPECT_THAT(ErrorOf(" \r\n"), HasSubstr("empty"));
}

TEST(ReadProfile, OtherTextIsNotFound) {
  for (const std::string& text :
       {std::string("hello\n"), std::string("[]"), std::string(R"([{"cat": "v8", "dur": 1}])"),
        std::string(3 << 20, '\0'), std::string(2 << 20, '{')}) {
    EXPECT_TRUE(absl::IsNotFound(ReadInChunks(text).status())) << text.substr(0, 20);
  }
}

TEST(ReadProfile, AFailureOfTheSourceIsPassedOn) {
  const absl::Status failure = absl::DataLossError("bad sector");
  EXPECT_EQ(ReadProfile([&] { return absl::StatusOr<std::string_view>(failure); }).status(),
            failure);
}

TEST(ReadProfile, OverlongLineIsSkippedWhereverChunksEnd) {
  const std::string text = PlanLineNamed(std::string(kMaxLineBytes, 'x')) + PlanLineNamed("short");
  const Profile profile = ReadValid(text);
  EXPECT_EQ(profile.skipped, 1);
  EXPECT_EQ(profile.nodes.size(), 1);
  EXPECT_EQ(Describe(ReadInChunks(text, text.size())), Describe(profile));
}

TEST(NodeTable, RefusesTooManyNodesOrTooMuchText) {
  SizeLimit rows;
  for (size_t i = 0; i < kMaxNodes; ++i) rows.TryAdd(0);
  EXPECT_TRUE(rows.status().ok());
  EXPECT_FALSE(rows.TryAdd(0));
  EXPECT_THAT(rows.status().message(), HasSubstr("500000 nodes"));

  NodeTable table;
  EXPECT_EQ(table.FindOrAdd(std::string(kMaxNameBytes, 'x'), "Add", "", "0"), std::nullopt);
  EXPECT_THAT(table.status().message(), HasSubstr("64 MiB"));
}

}  // namespace
}  // namespace accelstat::profiles
