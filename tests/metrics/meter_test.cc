#include "metrics/meter.h"

#include <optional>
#include <vector>

#include "gmock/gmock.h"

namespace accelstat {
namespace {

// The amounts for readings that are 2 s apart.
std::vector<double> AmountsOf(RateIntegrator::Rule rule) {
  const std::vector<std::optional<double>> readings = {10, 30, std::nullopt, 50, 70};
  RateIntegrator integrator(rule);
  std::vector<double> amounts;
  amounts.reserve(readings.size());
  Instant now = absl::Seconds(100);
  for (const std::optional<double> watts : readings) {
    amounts.push_back(integrator.Advance(watts, now));
    now += absl::Seconds(2);
  }
  return amounts;
}

TEST(RateIntegrator, CountsOnlyTheTimeBetweenTwoKnownRates) {
  EXPECT_THAT(AmountsOf(RateIntegrator::Rule::kLatestReading),
              ::testing::ElementsAre(0, 2 * 30, 0, 0, 2 * 70));
  EXPECT_THAT(AmountsOf(RateIntegrator::Rule::kMeanOfBothReadings),
              ::testing::ElementsAre(0, 2 * 20, 0, 0, 2 * 60));
}

}  // namespace
}  // namespace accelstat
