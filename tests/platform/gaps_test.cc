// Samples that are far apart give the same counters as a sample at every interval.
#include <cmath>
#include <random>

#include "tests/support/busy_machine.h"
#include "tests/support/rig.h"
#include "tests/support/stepped_sampler.h"

namespace accelstat {
namespace {

constexpr int kGap = 15;

class ChurnWithGaps : public ::testing::TestWithParam<std::tuple<bool, unsigned>> {
 protected:
  // Returns the counters at each scrape. Most jobs start and end between two scrapes.
  static std::vector<std::map<std::string, double>> Scrapes(bool with_gaps) {
    const auto [mac, seed] = GetParam();
    const std::unique_ptr<BusyMachine> machine = mac ? MakeBusyMac() : MakeBusyLinux();
    SteppedSampler sampler(machine->shared_os, machine->options, {.max_groups = 1000});
    sampler.Sample();
    machine->AwaitTool();
    machine->Tick();  // Some files appear only now.
    sampler.Sample();
    std::mt19937 random(seed);
    std::vector<std::map<std::string, double>> scrapes;
    for (int second = 1; second <= 8 * kGap; ++second) {
      if (random() % 2 == 0) {
        machine->Restart(static_cast<int>(random() % BusyMachine::kJobs),
                         {.same_pid = random() % 4 == 0, .new_names = random() % 2 == 0});
      }
      machine->Tick();
      if (second % kGap == 0) {
        std::erase_if(scrapes.emplace_back(SeriesOf(sampler.Sample())), [](const auto& series) {
          return !series.first.substr(0, series.first.find('{')).ends_with("_total");
        });
      } else if (with_gaps) {
        sampler.Skip();
      } else {
        sampler.Sample();
      }
    }
    return scrapes;
  }
};

TEST_P(ChurnWithGaps, NoCounterDiffers) {
  const auto expected = Scrapes(/*with_gaps=*/false);
  const auto found = Scrapes(/*with_gaps=*/true);
  EXPECT_GT(expected.back().size(), expected.front().size() + 20) << "groups come and go";
  for (size_t scrape = 0; scrape < expected.size(); ++scrape) {
    EXPECT_EQ(found[scrape].size(), expected[scrape].size());
    for (const auto& [name, value] : expected[scrape]) {
      EXPECT_NEAR(found[scrape].contains(name) ? found[scrape].at(name) : NAN, value, 1e-6)
          << name << " at scrape " << scrape;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(OnLinuxAndAMac, ChurnWithGaps,
                         ::testing::Combine(::testing::Bool(), ::testing::Range(0U, 3U)));

class Gaps : public Rig {
 protected:
  Gaps() {
    AddCard(1, "i915", "0000:00:02.0");
    SetProcess(100, "app");
    SetDescriptor(100, 5, I915Client(1, 50));
    Sample();
  }
};

TEST_F(Gaps, ClientThatEndsBetweenSamplesCountsUpToItsLastInterval) {
  for (int second = 1; second <= 5; ++second) {
    SetProcess(100, "app", 10 * second);
    SetDescriptor(100, 5, I915Client(1, 50 + 0.5 * second));
    Skip();
  }
  EndProcess(100);
  Sample();
  EXPECT_DOUBLE_EQ(Value("engine_busy_seconds_total{device='gpu0',engine='render'}"), 2.5);
  EXPECT_DOUBLE_EQ(Value("process_cpu_seconds_total{mode='user',process='app'}"), 0.5);
  EXPECT_FALSE(Has("process_attached{"));
}

TEST_F(Gaps, ReusedDescriptorLosesNeitherClient) {
  for (const auto& [id, seconds] : {std::pair(1, 50.5), {1, 51}, {2, 0.25}, {2, 0.5}, {3, 0.25}}) {
    SetDescriptor(100, 5, I915Client(id, seconds));
    Skip();
  }
  Sample();
  EXPECT_DOUBLE_EQ(Value("engine_busy_seconds_total{device='gpu0',engine='render'}"), 1.75);
}

class WatchedGaps : public Rig {};

TEST_F(WatchedGaps, CpuTimeFollowsARenameThoughTwoProbesReportTheProcess) {
  options.watch = *WatchList::Parse("alpha,beta,other");
  AddCard(1, "i915", "0000:00:02.0");
  SetProcess(100, "alpha");
  Sample();
  for (int second = 1; second <= 14; ++second) {
    SetProcess(100, second <= 7 ? "alpha" : "beta", 10 * second);
    if (second == 2) SetProcess(200, "other");
    if (second == 10) SetDescriptor(100, 5, I915Client(1, 0));
    Skip();
  }
  Sample();
  EXPECT_DOUBLE_EQ(Value("process_cpu_seconds_total{mode='user',process='alpha'}"), 0.7);
  EXPECT_DOUBLE_EQ(Value("process_cpu_seconds_total{mode='user',process='beta'}"), 0.7);
}

TEST(Backlog, ProbeThatHasFailedIsTriedAgainEachInterval) {
  Backlog backlog;
  backlog.Add(std::make_shared<Readings>());
  EXPECT_TRUE(backlog.CanWait()) << "it has no hardware";
  backlog.Add(std::make_shared<Readings>(Readings{.failed = true}));
  EXPECT_FALSE(backlog.CanWait());
}

TEST(EarlierReadings, AddNoErrorsToAProbeThatIsStuck) {
  const auto fine = [] { return std::make_shared<Readings>(Readings{.present = true}); };
  Assembler assembler({"test", absl::Seconds(1)}, {});
  const Snapshot snapshot = assembler.Assemble(
      {{"stuck"}, {"busy", fine(), {}, {{1, fine()}, {2, fine()}}}}, absl::Seconds(1), {});
  EXPECT_EQ(snapshot.probes[0].errors, 1);
}

TEST_F(Gaps, OnlyProcessesAreRead) {
  os.touched.clear();
  Skip();
  EXPECT_THAT(os.touched, ::testing::Contains("/proc/100/fdinfo/5"));
  EXPECT_THAT(
      os.touched,
      ::testing::Each(::testing::MatchesRegex("/proc(/[0-9]+/.*)?|/sys/module/i915/refcnt")));
}

}  // namespace
}  // namespace accelstat
