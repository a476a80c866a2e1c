#include "util/text.h"

#include <random>

#include "gtest/gtest.h"

namespace accelstat {
namespace {

TEST(CleanText, KeepsWhatIsHarmless) {
  EXPECT_EQ(CleanText("模型 é \"a\" \\ 🙂"), "模型 é \"a\" \\ 🙂");
}

TEST(CleanText, SpellsOutControlCharacters) {
  EXPECT_EQ(CleanText("a\n\x1b[2J\x7f"), "a\\x0a\\x1b[2J\\x7f");
  EXPECT_EQ(CleanText("\xc2\x9b"), "\\xc2\\x9b");           // CSI, in one code point.
  EXPECT_EQ(CleanText("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");  // A line separator.
}

TEST(CleanText, SpellsOutInvalidUtf8) {
  EXPECT_EQ(CleanText("模\xe5\x9e"), "模\\xe5\\x9e");       // Cut by the kernel.
  EXPECT_EQ(CleanText("\xc0\xaf"), "\\xc0\\xaf");           // Overlong.
  EXPECT_EQ(CleanText("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // A surrogate.
  EXPECT_EQ(CleanText("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
}

TEST(CleanText, CleaningTwiceChangesNothing) {
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    std::string text;
    while (random() % 16 != 0) text += static_cast<char>(random());
    ASSERT_EQ(CleanText(CleanText(text)), CleanText(text));
  }
}

}  // namespace
}  // namespace accelstat
