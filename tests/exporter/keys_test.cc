#include "exporter/views/top/keys.h"

#include "gmock/gmock.h"

namespace accelstat::top {
namespace {

TEST(Keys, InputIsSplitIntoCharactersAndEscapeSequences) {
  EXPECT_THAT(SplitKeys("a日\x1b[A\x1bOB\x1b[1;5C\x1b[[A\x1bq\xff\x1b\x1b"),
              testing::ElementsAre("a", "日", "\x1b[A", "\x1bOB", "\x1b[1;5C", "\x1b[[A", "\x1bq",
                                   "\xff", "\x1b", "\x1b"));
  EXPECT_THAT(SplitKeys("\x1b[5"), testing::ElementsAre("\x1b[5"));
}

TEST(Keys, OnlyCharactersEnterTheFilter) {
  View view;
  for (const std::string_view key : SplitKeys("/a\x1b[15~\x01\xff日é\x7f")) Press(key, view);
  EXPECT_EQ(view.filter, "a日");
}

}  // namespace
}  // namespace accelstat::top
