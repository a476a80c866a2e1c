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

TEST(SnapshotJson, EmptyObjectsAreRefusedBeforeTheyFillTheMemory) {
  const auto complaint = [](int devices, size_t spaces) {
    std::string json = R"({"version":1,"time":"2026-01-01T00:00:00Z","accelstat_version":"0.1.0",)";
    absl::StrAppend(&json, std::string(spaces, ' '), R"("devices":[{})");
    for (int i = 1; i < devices; ++i) json += ",{}";
    return std::string(ParseSnapshot(json + "]}").status().message());
  };
  EXPECT_EQ(complaint(1000, 0), "");
  EXPECT_EQ(complaint(40'000, 0), "the field 'devices' is damaged");
  EXPECT_EQ(complaint(100'000, 0), "the text has too many values for a snapshot of its size");
  EXPECT_EQ(complaint(100'000, 1 << 20), "the field 'devices' is damaged");
}

TEST(SnapshotJson, LargeSnapshotOfTheShortestRealRecordsIsRead) {
  Snapshot snapshot{.time = absl::UnixEpoch(), .accelstat_version = "0.1.0"};
  snapshot.processes.assign(20'000, {.pid = 1, .labels = {"a"}});
  snapshot.groups.assign(20'000, {.labels = {"a"}});
  snapshot.processes[0].script = std::string(1 << 20, ',');
  const absl::StatusOr<Snapshot> read = ParseSnapshot(ToJson(snapshot));
  ASSERT_EQ(read.status(), absl::OkStatus());
  EXPECT_EQ(read->groups.size(), 20'000);
}

}  // namespace
}  // namespace accelstat
