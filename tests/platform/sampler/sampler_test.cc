#include "platform/sampler/sampler.h"

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "gmock/gmock.h"
#include "platform/probes/selection.h"
#include "platform/sampler/sample_loop.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;

class ScriptedProbe final : public Probe {
 public:
  explicit ScriptedProbe(std::function<void()> step, bool can_wait = false)
      : step_(std::move(step)), can_wait_(can_wait) {}
  Readings Read() override {
    step_();
    return {.present = true, .can_wait = can_wait_};
  }

 private:
  std::function<void()> step_;
  bool can_wait_;
};

std::unique_ptr<Sampler> SamplerOf(const std::vector<std::function<void()>>& steps) {
  std::vector<NamedProbe> probes;
  probes.reserve(steps.size());
  for (const auto& step : steps) probes.push_back({"probe", std::make_unique<ScriptedProbe>(step)});
  return std::make_unique<Sampler>(*OpenOs("/"), std::move(probes),
                                   SamplerOptions{{"test", absl::Hours(1)}, absl::Seconds(1)});
}

std::vector<bool> Up(const Snapshot& snapshot) {
  std::vector<bool> up;
  up.reserve(snapshot.probes.size());
  for (const ProbeState& probe : snapshot.probes) up.push_back(probe.up);
  return up;
}

TEST(Sampler, StuckProbeHasOneReadInFlightAndHoldsUpNeitherOthersNorExit) {
  std::promise<void> release;
  const auto reads = std::make_shared<std::atomic<int>>(0);
  auto sampler = SamplerOf({[reads, released = release.get_future().share()] {
                              ++*reads;
                              released.wait();
                            },
                            [] {}});
  EXPECT_THAT(Up(*sampler->Sample()), ElementsAre(false, true));
  EXPECT_THAT(Up(*sampler->Sample()), ElementsAre(false, true));
  sampler.reset();
  EXPECT_EQ(*reads, 1);
  release.set_value();
}

TEST(Sampler, LateProbeIsWaitedForUnlessItIsStuck) {
  std::promise<void> release;
  auto sampler = SamplerOf({[released = release.get_future().share()] { released.wait(); }});
  EXPECT_THAT(Up(*sampler->Sample(absl::ZeroDuration())), ElementsAre(false));
  EXPECT_FALSE(sampler->WaitForLateProbes());
  release.set_value();
  while (!sampler->WaitForLateProbes()) std::this_thread::yield();
  EXPECT_THAT(Up(*sampler->Sample(absl::Hours(1))), ElementsAre(true));
  EXPECT_FALSE(sampler->WaitForLateProbes());
}

TEST(Sampler, ProbeThatThrowsIsDownAlone) {
  auto sampler = SamplerOf({[] { throw std::out_of_range("bug"); }, [] {}});
  EXPECT_THAT(Up(*sampler->Sample()), ElementsAre(false, true));
}

TEST(Sampler, BetweenSamplesOnlyAProbeThatCannotWaitIsReadAndItsHangShows) {
  std::promise<void> release;
  const auto hurried = std::make_shared<std::atomic<int>>(0);
  const auto patient = std::make_shared<std::atomic<int>>(0);
  const auto hang_at_last = [hurried, released = release.get_future().share()] {
    if (++*hurried == 5) released.wait();
  };
  std::vector<NamedProbe> probes;
  probes.push_back({"hurried", std::make_unique<ScriptedProbe>(hang_at_last)});
  probes.push_back({"patient", std::make_unique<ScriptedProbe>([=] { ++*patient; }, true)});
  Sampler sampler(*OpenOs("/"), std::move(probes),
                  {{"test", absl::Milliseconds(5)}, absl::Seconds(1)});
  EXPECT_EQ(sampler.AllowGaps(), absl::Milliseconds(100));
  sampler.Sample();
  while (*hurried < 5) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(*patient, 1);
  EXPECT_THAT(Up(*sampler.Sample()), ElementsAre(false, true));
  release.set_value();
}

// Counts the reads that a sample asked for, which unlike the others do not follow a poll.
struct PollCountingProbe final : Probe {
  bool PollUnchanged() override {
    polled = true;
    return false;
  }
  Readings Read() override {
    ++(std::exchange(polled, false) ? reads_between_samples : reads_for_samples);
    return {.present = true};
  }

  bool polled = false;
  std::atomic<int> reads_between_samples = 0;
  std::atomic<int> reads_for_samples = 0;
};

TEST(Sampler, SampleRightAfterAReadBetweenSamplesUsesThatRead) {
  auto owned = std::make_unique<PollCountingProbe>();
  const PollCountingProbe& probe = *owned;
  std::vector<NamedProbe> probes;
  probes.push_back({"probe", std::move(owned)});
  Sampler sampler(*OpenOs("/"), std::move(probes),
                  {.assembler = {"test", absl::Milliseconds(5)},
                   .stuck_after = absl::Hours(1),
                   .reuse_read_within = absl::Hours(1)});
  sampler.AllowGaps();
  sampler.Sample();
  while (probe.reads_between_samples == 0) std::this_thread::yield();
  EXPECT_THAT(Up(*sampler.Sample()), ElementsAre(true));
  EXPECT_EQ(probe.reads_for_samples, 1);
}

TEST(SampleLoop, ScrapeHasANewSnapshotTakenOnlyIfTheLatestIsTooOld) {
  using std::chrono::hours;
  SampleLoop loop(SamplerOf({[] {}}));
  const std::shared_ptr<const Snapshot> first = loop.Fresh(hours(1), hours(1));
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(loop.Fresh(/*max_age=*/hours(1), hours(1)), first);
  EXPECT_NE(loop.Fresh(/*max_age=*/hours(-1), hours(1)), first);
}

TEST(ProbeList, NamesWhatToKeepOrToLeaveOut) {
  EXPECT_THAT(*ParseProbeList("all"), ElementsAre());
  EXPECT_THAT(*ParseProbeList("-intel"), ElementsAre("intel"));
  EXPECT_THAT(*ParseProbeList("host, intel"), ElementsAre("amd", "apple", "drm", "mediatek",
                                                          "neuron", "nvidia", "other", "rockchip"));
  EXPECT_THAT(ParseProbeList("cuda").status().message(), ::testing::HasSubstr("'cuda'"));
  EXPECT_FALSE(ParseProbeList("host,-host").ok());
}

}  // namespace
}  // namespace accelstat
