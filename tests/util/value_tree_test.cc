#include "util/value_tree.h"

#include "gtest/gtest.h"

namespace accelstat {
namespace {

TEST(ValueTree, KeyGivenTwiceBareAmpersandAndBadValueCostNothingElse) {
  const ValueTree root = *ParsePlist(
      "<plist><dict><key>a</key><real>1e3</real><key>a</key><real>2</real>"
      "<key>name</key><string>R & D</string><key>bad</key><integer>x</integer>"
      "<key>nan</key><real>nan</real><key>data</key><data>\n\tAQI=\n</data><key>last</key>"
      "</dict></plist>");
  EXPECT_EQ(root["a"].number(), 1000);
  EXPECT_EQ(root["name"].text(), "R & D");
  EXPECT_EQ(IntegerAt<uint16_t>(root["data"].bytes(), 0), 0x0201);
  EXPECT_EQ(IntegerAt<uint16_t>(root["data"].bytes(), 1), std::nullopt);
  EXPECT_FALSE(root["bad"].exists() || root["nan"].number() || root["last"]["x"].exists());
}

TEST(ValueTree, OtherTextIsRefusedAndDepthIsBounded) {
  for (const char* text : {"", "<plist><dict>", "<html/>", "<plist/>"}) {
    EXPECT_FALSE(ParsePlist(text).ok()) << text;
  }
  std::string deep = "<plist>";
  for (const char* tag : {"<array>", "</array>"}) {
    for (int i = 0; i < 100'000; ++i) deep += tag;
  }
  EXPECT_EQ(ParsePlist(deep + "</plist>")->items().size(), 1);
}

}  // namespace
}  // namespace accelstat
