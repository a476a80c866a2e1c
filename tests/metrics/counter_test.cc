#include "metrics/counter.h"

#include "gmock/gmock.h"

namespace accelstat {
namespace {

using ::testing::DoubleNear;
using ::testing::Optional;

const Timing kTiming{absl::Seconds(0), absl::Seconds(1)};

// The total after these readings, a second apart.
double Total(const CountRule& rule, const std::vector<uint64_t>& raws) {
  Counter counter;
  double total = 0;
  Instant time;
  for (const uint64_t raw : raws) {
    total += counter.Advance({raw, time, rule}, kTiming);
    time += absl::Seconds(1);
  }
  return total;
}

TEST(Counter, WhatWasCountedBeforeIsNotLoad) {
  EXPECT_DOUBLE_EQ(Total(KernelTimeRule(1e-3), {90'000, 90'500}), 0.5);
}

TEST(Counter, WrapAddsTheWayRound) {
  EXPECT_DOUBLE_EQ(Total(EnergyRule(1, 1'000'000), {999'990, 20}), 30);
}

TEST(Counter, DipIsNotCountedTwice) {
  EXPECT_DOUBLE_EQ(Total(KernelTimeRule(1e-3), {5000, 5500, 5400, 5450, 6000}), 1);
}

TEST(Counter, LumpIsKeptWhole) {
  EXPECT_DOUBLE_EQ(Total(KernelTimeRule(1e-3), {0, 0, 0, 0, 4000}), 4);
}

TEST(Counter, FirstCountOfANewEpochIsOnlyABaseline) {
  for (const bool summed : {false, true}) {
    Counter counter;
    const auto advance = [&](int second, uint64_t millis, uint64_t epoch) {
      Count count{.raw = millis,
                  .time = absl::Seconds(second),
                  .rule = KernelTimeRule(1e-3),
                  .epoch = epoch};
      if (summed) count.summed = {.total = static_cast<double>(millis) / 1000};
      return counter.Advance(count, kTiming);
    };
    advance(0, 0, 0);
    EXPECT_DOUBLE_EQ(advance(1, 500, 0), 0.5);
    EXPECT_DOUBLE_EQ(advance(2, 1250, 1), 0);
    EXPECT_EQ(counter.rate(), std::nullopt);
    EXPECT_DOUBLE_EQ(advance(3, 1500, 1), 0.25);
  }
}

TEST(Counter, KnownGainBetweenEpochsIsCountedAndKeepsTheRate) {
  Counter counter;
  Count count{.raw = 9000, .rule = KernelTimeRule(1e-3)};
  counter.Advance(count, kTiming);
  count = {.time = absl::Seconds(2), .rule = count.rule, .epoch = 1, .gain_between_epochs = 0.5};
  EXPECT_DOUBLE_EQ(counter.Advance(count, kTiming), 0.5);
  EXPECT_THAT(counter.rate(), Optional(0.5 / 2));
}

TEST(Counter, OneWildReadingCostsNothing) {
  EXPECT_DOUBLE_EQ(Total(KernelTimeRule(1e-3), {1000, 1500, UINT64_MAX, 2500}), 1.5);
  EXPECT_DOUBLE_EQ(Total(EnergyRule(1), {90'000, 90'010, 0, 90'030}), 30);
}

TEST(Counter, DeviceCountCarriesOnAfterItRestarts) {
  EXPECT_DOUBLE_EQ(Total(DeviceTimeRule(1e-3), {90'000, 90'500, 250, 750}), 1.25);
}

TEST(Counter, NewSourceCountsFromZeroOnlyIfItIsPlausiblyNew) {
  const auto first_gain = [](uint64_t raw) {
    return Counter().Advance({raw, absl::Seconds(10), KernelTimeRule(1e-3)}, kTiming,
                             absl::Seconds(9));
  };
  EXPECT_DOUBLE_EQ(first_gain(800), 0.8);
  EXPECT_DOUBLE_EQ(first_gain(3'600'000), 0);
}

TEST(Counter, RateNeedsAWholeInterval) {
  Counter counter;
  counter.Advance({0, absl::Seconds(0), KernelTimeRule(1e-3)}, kTiming);
  counter.Advance({100, absl::Milliseconds(100), KernelTimeRule(1e-3)}, kTiming);
  EXPECT_EQ(counter.rate(), std::nullopt);
  counter.Advance({250, absl::Seconds(1), KernelTimeRule(1e-3)}, kTiming);
  EXPECT_THAT(counter.rate(), Optional(0.25));
}

TEST(Counter, TicksBecomeSecondsByTheirOwnClockUnlessItStandsStill) {
  Counter counter;
  const auto advance = [&](uint64_t ticks, uint64_t clock, int second) {
    return counter.Advance({.raw = ticks,
                            .time = absl::Seconds(second),
                            .rule = KernelTimeRule(1),
                            .clock_ticks = clock},
                           kTiming);
  };
  advance(100, 5000, 0);
  EXPECT_DOUBLE_EQ(advance(350, 6000, 1), 0.25);
  EXPECT_DOUBLE_EQ(advance(350, 6000, 2), 0);
  EXPECT_EQ(counter.rate(), std::nullopt);
}

constexpr CountRule kIdle{
    .unit = 1e-3, .modulus = 1ULL << 32U, .max_burst = 1, .counts_idle = true};

TEST(Counter, AwakeIsWhatIdleTimeLeaves) {
  EXPECT_THAT(Total(kIdle, {(1ULL << 32U) - 300, 450, 1450}), DoubleNear(0.25, 1e-9));
}

TEST(Counter, JitterOfIdleTimeDoesNotAddUpToTimeAwake) {
  EXPECT_THAT(Total(kIdle, {0, 1010, 2000, 3010, 4000}), DoubleNear(0, 1e-9));
}

TEST(Counter, ResetOfIdleTimeIsNotTimeAwake) {
  EXPECT_THAT(Total(kIdle, {50'000, 51'000, 400, 1400, 2400}), DoubleNear(0, 1e-9));
}

TEST(CounterSum, SourceThatMissesAReadingIsNeitherLostNorDoubled) {
  CounterSum sum;
  const auto count = [](uint64_t raw, int second, const char* id) {
    return Count{raw, absl::Seconds(second), EnergyRule(1), id};
  };
  sum.Advance({count(100, 0, "a"), count(500, 0, "b")}, kTiming);
  sum.Advance({count(110, 1, "a")}, kTiming);
  sum.Advance({count(120, 2, "a"), count(506, 2, "b")}, kTiming);
  EXPECT_DOUBLE_EQ(sum.total(), 26);
}

TEST(CounterFromSource, StartsAtThePastUnlessThatCannotBe) {
  const auto total = [](uint64_t first) {
    CounterFromSource counter;
    counter.Advance({{first, absl::Seconds(0), KernelTimeRule(0.01)}}, kTiming);
    counter.Advance({{5100, absl::Seconds(1), KernelTimeRule(0.01)}}, kTiming);
    return counter.Advance({{5200, absl::Seconds(2), KernelTimeRule(0.01)}}, kTiming);
  };
  EXPECT_DOUBLE_EQ(total(5000), 52);
  EXPECT_DOUBLE_EQ(total(UINT64_MAX), 1);
}

TEST(StepTrackerTest, PeakThatTheCountStaysBelowForAMinuteIsGivenUp) {
  constexpr CountRule kBursty{.max_burst = 10'000, .max_dip = 10'000};
  StepTracker steps;
  steps.Advance(100, absl::Seconds(0), kBursty);
  EXPECT_EQ(steps.Advance(5000, absl::Seconds(1), kBursty), 4900);
  EXPECT_EQ(steps.Advance(102, absl::Seconds(2), kBursty), 0);
  EXPECT_EQ(steps.Advance(103, absl::Seconds(3), kBursty), 0);
  EXPECT_EQ(steps.Advance(162, absl::Seconds(62), kBursty), 0);
  EXPECT_EQ(steps.Advance(163, absl::Seconds(63), kBursty), 1);
}

}  // namespace
}  // namespace accelstat
