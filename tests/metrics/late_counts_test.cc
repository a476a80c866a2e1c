// Counts that a driver reports late, from the files to the metrics.

#include <cmath>

#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::DoubleNear;
using ::testing::IsNan;

constexpr char kGpuLoad[] = "device_utilization_ratio{device='gpu0'}";
constexpr char kModelInDoubt[] =
    "process_busy_unknown{device='gpu0',reason='late',process='model'}";

class LateCountsTest : public Rig {
 protected:
  LateCountsTest() {
    SetProcess(100, "model");
    SetProcess(200, "game");
    Step(0, 0);
  }

  // Lets `seconds` pass with the GPU awake for that share, and shows the clients' totals.
  void Step(double seconds, double awake) {
    idle_seconds_ += (1 - awake) * seconds;
    os.Set(card_ + "/gt/gt0/rc6_residency_ms", std::lround(idle_seconds_ * 1000));
    SetDescriptor(100, 5, I915Client(1, model_seconds));
    SetDescriptor(200, 5, I915Client(2, game_seconds));
    Sample(absl::Seconds(seconds));
  }

  double model_seconds = 50;
  double game_seconds = 50;

 private:
  const std::string card_ = AddCard(1, "i915", "0000:00:02.0");
  double idle_seconds_ = 100;
};

TEST_F(LateCountsTest, StepsOfTwoSecondsGiveASteadyLoadFromTheSecondStep) {
  for (int second = 1; second <= 30; ++second) {
    model_seconds += second % 2 == 0 ? 2 : 0;
    Step(1, 1);
    if (second < 4) {
      EXPECT_THAT(Value(kGpuLoad), IsNan()) << second;
    } else {
      EXPECT_THAT(Value(kGpuLoad), DoubleNear(1, 1e-6)) << second;
      EXPECT_TRUE(snapshot.processes[0].busy_unknown.empty()) << second;
    }
  }
  EXPECT_DOUBLE_EQ(
      Value("process_busy_seconds_total{device='gpu0',engine='render',process='model'}"), 30);
}

TEST_F(LateCountsTest, AStepThatIsOverdueMakesTheLoadUnknownAgain) {
  for (int second = 1; second <= 12; ++second) {
    model_seconds += second == 2 || second == 4 ? 2 : 0;
    Step(1, 1);
  }
  EXPECT_THAT(Value(kGpuLoad), IsNan());
  EXPECT_EQ(Value(kModelInDoubt), 1);
}

TEST_F(LateCountsTest, TheStepThatEndsAStallIsSpreadOverTheStall) {
  for (int second = 1; second <= 9; ++second) Step(1, 1);
  EXPECT_EQ(Value("device_busy_incomplete{device='gpu0'}"), 1);
  model_seconds += 9.5;
  Step(1, 0.5);
  EXPECT_THAT(Value(kGpuLoad), DoubleNear(9.5 / 10, 1e-6));
  Step(1, 0);
  EXPECT_EQ(Value(kGpuLoad), 0);
}

TEST_F(LateCountsTest, TheGaugeOutlastsTheDoubtByAMinute) {
  Step(1, 1);
  for (int second = 1; second <= 60; ++second) Step(1, 0);
  EXPECT_TRUE(snapshot.processes[0].busy_unknown.empty());
  EXPECT_EQ(Value(kModelInDoubt), 1);
  Step(1, 0);
  EXPECT_FALSE(Has("process_busy_unknown"));
}

TEST_F(LateCountsTest, AClientIsIdleIfTheGpuSleepsOrAnotherClientExplainsWhyItIsAwake) {
  game_seconds += 0.1;
  Step(1, 0.4);
  EXPECT_THAT(Value(kGpuLoad), DoubleNear(0.1, 1e-6));
  game_seconds += 0.9;
  Step(1, 1);
  EXPECT_THAT(Value(kGpuLoad), DoubleNear(0.9, 1e-6));
  EXPECT_FALSE(Has("process_busy_unknown") || Has("device_busy_incomplete"));
}

}  // namespace
}  // namespace accelstat
