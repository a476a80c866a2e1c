#include <atomic>
#include <thread>

#include "absl/strings/str_format.h"
#include "tests/platform/probes/apple/mac_rig.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kAneWatts[] = "power_watts{device='ane0'}";
constexpr char kAneJoules[] = "energy_joules_total{device='ane0'}";

using AppleEnergyTest = MacRig;

TEST_F(AppleEnergyTest, IdleAneDrawsNothingWhileTheCpusCounterMoves) {
  SampleLive();
  EXPECT_FALSE(Has(kAneJoules));
  SampleLive();
  EXPECT_EQ(Value(kAneWatts), 0);
  EXPECT_DOUBLE_EQ(Value("host_cpu_energy_joules_total"), 2);
}

TEST_F(AppleEnergyTest, BatchesAreTimedByTheirTimestamps) {
  Publish(1, 0);
  SampleAfter(0.1);
  // 3 W, in batches of 2 s that each have a short second part.
  for (int batch = 0; batch < 4; ++batch) {
    Publish(3960, batch == 0 ? 6000 : 5940, 1.9);
    SampleAfter(1.9);
    EXPECT_NEAR(Value(kAneWatts), 3, 1e-6);
    Publish(40, 60, 0.02);
    SampleAfter(0.1);
    EXPECT_NEAR(Value(kAneWatts), 3, 1e-6);
  }
}

TEST_F(AppleEnergyTest, StallGivesNeitherZeroNorASpike) {
  SampleLive(3000);
  SampleLive(3000);
  for (int second = 0; second < 600; ++second) {
    Channel("GPU Energy").value += 500'000'000;
    SampleAfter();
    if (second >= 10) {
      ASSERT_FALSE(Has(kAneWatts) || Has(kAneJoules) || Has("host_cpu_energy")) << second;
    }
  }
  EXPECT_DOUBLE_EQ(Value("energy_age_seconds{device='ane0'}"), 600);
  EXPECT_NEAR(Value("power_watts{device='gpu0'}"), 0.5, 1e-9);
  EXPECT_THAT(Doctor("energy", "ane0"), AllOf(HasSubstr("stalled"), HasSubstr("sudo")));

  Publish(1'200'000, 1'800'000, 1);
  SampleAfter();
  EXPECT_FALSE(Has(kAneWatts));
  SampleLive(1000);
  EXPECT_NEAR(Value(kAneWatts), 1, 1e-9);
  EXPECT_NEAR(Value(kAneJoules), 3 + 1, 1e-9);
}

TEST_F(AppleEnergyTest, AppsEnergyStandsInForAStalledCounterWithoutAGap) {
  Publish(1, 0, -600);
  for (int second = 0; second <= 20; ++second) {
    mac.coalition_ticks[1] += kMachTicks / 2;
    mac.ane_nanojoules[1] += 2'000'000'000;
    if (second == 10) Publish(1'200'000, 1'800'000, 1);  // The half-hourly update.
    SampleAfter();
    if (second > 0) {
      ASSERT_NEAR(Value(kAneWatts), 2, 1e-9) << second;
    }
  }
  EXPECT_NEAR(Value(kAneJoules), 20 * 2, 1e-9);
  EXPECT_NEAR(Value("process_energy_joules_total{device='ane0',process='launchd'}"), 20 * 2, 1e-9);
  EXPECT_FALSE(Has("energy_age_seconds{device='ane0'"));
  EXPECT_THAT(Doctor("energy", "ane0"), HasSubstr("an estimate"));
}

TEST_F(AppleEnergyTest, BatchedCounterDeclaresItsDelay) {
  SampleLive();
  SampleLive();
  EXPECT_EQ(snapshot.devices[1].accounting.delay_seconds, 0);
  SampleAfter();
  SampleLive();
  EXPECT_DOUBLE_EQ(snapshot.devices[1].accounting.delay_seconds, 2.1);
}

TEST_F(AppleEnergyTest, FrozenCounterIsOmittedEvenWithAFreshTimestamp) {
  for (int second = 0; second < 5; ++second) {
    Publish(0, 0, 1);
    SampleAfter();
    EXPECT_FALSE(Has(kAneJoules));
    EXPECT_EQ(snapshot.probes[1].starting, second < 3);
  }
  SampleLive(400'000);  // All the energy that accumulated during the stall.
  EXPECT_FALSE(Has(kAneJoules));
}

TEST_F(AppleEnergyTest, UptimeJumpDoesNotDistortPower) {
  constexpr char kGpuWatts[] = "power_watts{device='gpu0'}";
  const auto work = [&](int millijoules) {
    Channel("GPU Energy").value += int64_t{millijoules} * 1'000'000;
    SampleLive(millijoules);
  };
  work(3000);
  work(3000);
  mac.now += 1'000'000 * kMachTicks;
  work(3000);
  EXPECT_NEAR(Value(kGpuWatts), 3, 1e-9);
  mac.now -= 1'000'000 * kMachTicks;
  work(3000);
  work(5000);
  EXPECT_NEAR(Value(kGpuWatts), 5, 1e-9);
  EXPECT_NEAR(Value(kAneWatts), 5, 1e-9);
}

TEST_F(AppleEnergyTest, LongIntervalIsNotAStall) {
  options.interval = absl::Minutes(1);
  for (int sample = 0; sample < 3; ++sample) {
    Publish(120'000, 60'000, 60);
    SampleAfter(60);
  }
  EXPECT_DOUBLE_EQ(Value(kAneWatts), 1);
}

TEST_F(AppleEnergyTest, BaseM1HasItsAneInThePmp) {
  mac.channels["Energy Model"] = {{"GPU Energy", "nJ"}};
  mac.channels["PMP/Energy Counters"] = {
      {"ANE", "mJ"}, {"GPU", "mJ"}, {"ECPU", "mJ"}, {"PCPU", "mJ"}};
  SampleAfter();
  for (FakeMac::Channel& channel : mac.channels["PMP/Energy Counters"]) channel.value += 500;
  SampleAfter();
  EXPECT_DOUBLE_EQ(Value(kAneWatts), 0.5);
  EXPECT_DOUBLE_EQ(Value("host_cpu_energy_joules_total"), 1);
  EXPECT_EQ(Value("power_watts{device='gpu0'}"), 0);
}

TEST_F(AppleEnergyTest, UnknownUnitAndMissingValueAffectOnlyTheirRail) {
  Channel("ANE0").unit = "pJ";
  Channel("DRAM0").value = INT64_MIN;
  SampleLive(5);
  SampleLive(5);
  EXPECT_FALSE(Has(kAneJoules) || Has("host_dram_energy"));
  EXPECT_THAT(Doctor("energy", "ane0"), HasSubstr("unknown unit: pJ"));
  EXPECT_TRUE(Has("host_cpu_energy"));
}

// Writes a 1 s sample whenever the test sets `ane_millijoules`.
class FakePowermetrics final : public Child {
 public:
  explicit FakePowermetrics(std::shared_ptr<std::atomic<int>> ane_millijoules)
      : next_(std::move(ane_millijoules)) {}

  Output Poll(absl::Duration /*timeout*/) override {
    if (std::exchange(written_, false)) *next_ = 0;
    std::this_thread::yield();
    written_ = *next_ > 0;
    if (!written_) return {};
    return {absl::StrFormat(
        "<?xml?><plist><dict><key>elapsed_ns</key><integer>1000000000</integer><key>processor</key>"
        "<dict><key>cpu_energy</key><integer>9</integer><key>ane_energy</key><integer>%d</integer>"
        "</dict></dict></plist>",
        next_->load())};
  }

 private:
  std::shared_ptr<std::atomic<int>> next_;
  bool written_ = false;
};

TEST_F(AppleEnergyTest, RootStartsPowermetricsOnlyOnAStallAndNothingCountsTwice) {
  os.root = true;
  const auto next = std::make_shared<std::atomic<int>>(0);
  const auto starts = std::make_shared<std::atomic<int>>(0);
  os.start = [=](const ChildSpec& spec) {
    if (spec.program == "/usr/bin/powermetrics") ++*starts;
    return std::make_unique<FakePowermetrics>(next);
  };
  const auto emit_sample = [&](int millijoules) {
    os.Advance(absl::Seconds(1));
    mac.now += kMachTicks;
    for (*next = millijoules; *next != 0;) std::this_thread::yield();
  };
  SampleLive();
  SampleLive();
  EXPECT_EQ(*starts, 0);
  SampleAfter(11);
  emit_sample(33'000);  // The energy that accumulated during the stall.
  SampleAfter(0);
  EXPECT_FALSE(Has(kAneWatts));
  emit_sample(3000);
  Publish(9, 36'000);
  SampleAfter(0);
  EXPECT_DOUBLE_EQ(Value(kAneWatts), 3);
  EXPECT_EQ(Doctor("energy", "ane0"), "working: powermetrics -> ");
  emit_sample(3000);
  Publish(9, 3000);
  SampleAfter(0);
  EXPECT_EQ(Doctor("energy", "ane0"), "working: IOReport -> ");
  EXPECT_DOUBLE_EQ(Value(kAneJoules), 6);
  EXPECT_EQ(*starts, 1);
}

}  // namespace
}  // namespace accelstat
