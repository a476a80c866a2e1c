#include "platform/probes/nvidia/sleep_policy.h"

#include <vector>

#include "gmock/gmock.h"

namespace accelstat::nvidia {
namespace {

// Asks each second, and returns the seconds at which the answer changed. It starts as "may query".
std::vector<int> SwitchTimes(SleepPolicy& policy, int from, int to) {
  std::vector<int> times;
  bool may_query = true;
  for (int second = from; second < to; ++second) {
    if (policy.MayQuery(absl::Seconds(second), /*stirred=*/false) == may_query) continue;
    may_query = !may_query;
    times.push_back(second);
  }
  return times;
}

TEST(NvidiaSleepPolicy, GpuThatCannotSleepIsLeftAloneLessAndLessOften) {
  SleepPolicy policy;
  // Rests of 20 s follow 5 s, 10 s and 20 s of idleness.
  EXPECT_THAT(SwitchTimes(policy, 0, 100), ::testing::ElementsAre(5, 25, 35, 55, 75, 95));
  policy.NoteAsleep();
  EXPECT_THAT(SwitchTimes(policy, 100, 110), ::testing::ElementsAre(105));
}

TEST(NvidiaSleepPolicy, WorkPostponesARestAndANewHolderEndsOne) {
  SleepPolicy policy;
  policy.NoteWork(absl::Seconds(4));
  EXPECT_THAT(SwitchTimes(policy, 4, 12), ::testing::ElementsAre(9));
  EXPECT_TRUE(policy.MayQuery(absl::Seconds(12), /*stirred=*/true));
}

}  // namespace
}  // namespace accelstat::nvidia
