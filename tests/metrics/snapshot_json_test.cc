#include "metrics/snapshot_json.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"

namespace accelstat {
namespace {

TEST(SnapshotJson, WhatCouldNotBeWrittenAgainIsRefused) {
  const auto complaint = [](const char* version, const char* seconds) {
    const std::string json = absl::StrCat(
        R"({"version":1,"time":"2026-01-01T00:00:00Z","devices":[],)", R"("accelstat_version":")",
        version, R"(","probes":[{"duration_seconds":)", seconds, "}]}");
    return std::string(ParseSnapshot(json).status().message());
  };
  EXPECT_EQ(complaint("0.1.0", "0.5"), "");
  EXPECT_EQ(complaint("0.1.0", "1e19"), "the field 'duration_seconds' is damaged");
  EXPECT_EQ(complaint("", "0.5"), "the text is not an accelstat snapshot");
}

TEST(SnapshotJson, NestingIsRefusedPastItsLimit) {
  const auto parse = [](size_t levels) {
    return ParseSnapshot(absl::StrCat(
        R"({"version":1,"time":"2026-01-01T00:00:00Z","devices":[],"accelstat_version":"0.1.0",)",
        R"("later":)", std::string(levels, '['), std::string(levels, ']'), "}"));
  };
  EXPECT_TRUE(parse(1000).ok());
  EXPECT_FALSE(parse(1100).ok());
  EXPECT_FALSE(parse(1'000'000).ok());
}

}  // namespace
}  // namespace accelstat
