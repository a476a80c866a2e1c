#include "platform/probes/neuron/monitor_totals.h"

#include "gmock/gmock.h"

namespace accelstat::neuron {
namespace {

Application Busy(int pid, double core0, double core1, double period = 2) {
  return {.pid = pid,
          .counters = CoreCounters{period, {{0, {core0, core0 * 10}}, {1, {core1, core1 * 10}}}}};
}

class Totals : public ::testing::Test {
 protected:
  void Add(std::vector<Application> applications, bool first = false, double period = 2) {
    now += absl::Seconds(period);
    totals.Add({.applications = std::move(applications), .period = period}, first, now,
               absl::Seconds(5));
  }

  Instant now;
  MonitorTotals totals;
};

TEST_F(Totals, ZeroFromAnotherApplicationDoesNotHideLoad) {
  Add({Busy(1, 75, 0), Busy(2, 0, 50)});
  EXPECT_EQ(totals.busy_seconds[0].total, 1.5);
  EXPECT_EQ(totals.busy_seconds[1].rate, 0.5);
  EXPECT_EQ(totals.flops[0].total, 1500);
  for (const auto& [key, app] : totals.applications) EXPECT_EQ(app.busy_seconds.size(), 1);
}

TEST_F(Totals, CoreIsNeverMoreThanFull) {
  Add({Busy(1, 75, 0), Busy(2, 75, 0)});
  EXPECT_EQ(totals.busy_seconds[0].total, 2);
  EXPECT_EQ(totals.busy_seconds[0].rate, 1);
}

TEST_F(Totals, FirstLineOfARunGivesNoRate) {
  Add({Busy(1, 100, 0, 0.008)}, /*first=*/true, 0.008);
  EXPECT_EQ(totals.busy_seconds[0].rate, std::nullopt);
  Add({Busy(1, 25, 0)});
  EXPECT_EQ(totals.busy_seconds[0].rate, 0.25);
}

TEST_F(Totals, OneLateLineDoesNotMakeThePeriodLonger) {
  Add({}, false, 1);
  Add({}, false, 9);
  EXPECT_EQ(totals.steady_period, 1);
  Add({}, false, 9);
  EXPECT_EQ(totals.steady_period, 9);
}

TEST_F(Totals, ApplicationThatLeavesLingersAndItsCoreKeepsItsTime) {
  Add({Busy(1, 50, 0)});
  Add({});
  ASSERT_EQ(totals.applications.size(), 1);
  EXPECT_EQ(totals.applications.begin()->second.latest, nullptr);
  Add({});
  Add({});
  EXPECT_TRUE(totals.applications.empty());
  EXPECT_EQ(totals.busy_seconds[0].total, 1);
  EXPECT_EQ(totals.busy_seconds[0].rate, 0);
}

TEST_F(Totals, SumIsNotCountedAgainByACounterThatWasForgotten) {
  Add({Busy(1, 50, 0)});
  const Timing timing{now, absl::Seconds(1)};
  EXPECT_EQ(Counter().Advance(ToCount(totals.busy_seconds[0], now), timing), 1);
  EXPECT_EQ(Counter().Advance(ToCount(totals.busy_seconds[0], now + kRetention), timing), 0);
}

}  // namespace
}  // namespace accelstat::neuron
