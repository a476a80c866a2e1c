#include "profiles/merge.h"

#include "gmock/gmock.h"
#include "profiles/node_table.h"
#include "profiles/shares.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

Profile ProfileWith(Unit unit, const std::vector<std::pair<Place, double>>& costs) {
  Profile profile{.format = "onnxruntime", .unit = unit};
  for (const auto& [place, cost] : costs) {
    const std::string name(Name(place));
    profile.nodes.push_back({name, "Op", name, place, 1, {.per_run = cost}});
  }
  SumNodes(profile);
  return profile;
}

std::pair<double, double> ShareOf(const Profile& profile) {
  const CpuShare share = CpuShareOf(profile).value_or(CpuShare{-1, -1});
  return {share.cpu, share.unknown};
}

TEST(CpuShareOf, LeavesOutWaitsAndOverheadAndDoubtsDelegates) {
  EXPECT_EQ(ShareOf(ProfileWith(Unit::kSeconds, {{Place::kCpu, 1},
                                                 {Place::kDelegate, 2},
                                                 {Place::kAccelerator, 4},
                                                 {Place::kCopy, 1},
                                                 {Place::kWait, 9},
                                                 {Place::kOverhead, 9}})),
            std::pair(1.0 / 8, 2.0 / 8));
  EXPECT_FALSE(CpuShareOf(Profile{}));
}

TEST(CpuShareOf, PlacementsTellOnlyAllOrNothing) {
  EXPECT_EQ(ShareOf(ProfileWith(Unit::kNodes, {{Place::kCpu, 1}})), std::pair(1.0, 0.0));
  EXPECT_EQ(ShareOf(ProfileWith(Unit::kLayers, {{Place::kAccelerator, 1}})), std::pair(0.0, 0.0));
  EXPECT_EQ(ShareOf(ProfileWith(Unit::kNodes, {{Place::kCpu, 1}, {Place::kAccelerator, 9}})),
            std::pair(0.0, 1.0));
}

TEST(MergeProfiles, SessionsWeighAsMuchAsTheyRan) {
  Profile encoder = ProfileWith(Unit::kSeconds, {{Place::kAccelerator, 5}});
  Profile decoder = ProfileWith(Unit::kSeconds, {{Place::kCpu, 1}});
  encoder.runs = 1;
  encoder.run_seconds = 6;
  decoder.runs = 15;
  decoder.run_seconds = 2;
  const Profile merged = MergeProfiles({{"a", encoder}, {"b", decoder}});
  EXPECT_EQ(merged.runs, 16);
  EXPECT_EQ(merged.run_seconds, (6 + 15 * 2) / 16.0);
  EXPECT_EQ(ShareOf(merged).first, 15.0 / (15 + 5));
  EXPECT_EQ(EntryOf(merged.nodes, "cpu (session 2)").place, Place::kCpu);
  ASSERT_EQ(merged.sessions.size(), 2);
  EXPECT_EQ(merged.sessions[1].file, "b");
}

TEST(MergeProfiles, ALogAddsReasonsButNoNodes) {
  const Profile timed = ProfileWith(Unit::kSeconds, {{Place::kCpu, 3}});
  Profile log = ProfileWith(Unit::kNodes, {{Place::kCpu, 1}});
  log.reasons = {{.type = "Op", .text = "no kernel"}};
  const Profile merged = MergeProfiles({{"log", log}, {"profile", timed}, {"again", log}});
  EXPECT_EQ(merged.unit, Unit::kSeconds);
  EXPECT_EQ(EntryOf(merged.types, "Op").cost.per_run, 3);
  EXPECT_EQ(merged.reasons, log.reasons);
  EXPECT_EQ(NotesOf(merged), "");

  log.format = "llama.cpp";
  EXPECT_THAT(NotesOf(MergeProfiles({{"log", log}, {"profile", timed}})), HasSubstr("left out"));
}

}  // namespace
}  // namespace accelstat::profiles
