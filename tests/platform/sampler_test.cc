#include "platform/sampler.h"

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "gmock/gmock.h"
#include "platform/probes.h"
#include "platform/sample_loop.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;

class ScriptedProbe final : public Probe {
 public:
  explicit ScriptedProbe(std::function<void()> step) : step_(std::move(step)) {}
  Readings Read() override {
    step_();
    return {.present = true};
  }

 private:
  std::function<void()> step_;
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

TEST(Sampler, ProbeThatThrowsIsDownAlone) {
  auto sampler = SamplerOf({[] { throw std::out_of_range("bug"); }, [] {}});
  EXPECT_THAT(Up(*sampler->Sample()), ElementsAre(false, true));
}

TEST(SampleLoop, ScrapeOfAnOldSnapshotHasANewOneTaken) {
  SampleLoop loop(SamplerOf({[] {}}));
  while (!loop.Latest()) std::this_thread::yield();
  const std::shared_ptr<const Snapshot> first = loop.Latest();
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  EXPECT_EQ(loop.Latest(), first);
  std::shared_ptr<const Snapshot> fresh = first;
  for (int tries = 0; tries < 40 && fresh == first; ++tries) fresh = loop.Fresh();
  EXPECT_NE(fresh, first);
}

TEST(ProbeList, NamesWhatToKeepOrToLeaveOut) {
  EXPECT_THAT(*ParseProbeList("all"), ElementsAre());
  EXPECT_THAT(*ParseProbeList("-intel"), ElementsAre("intel"));
  EXPECT_THAT(*ParseProbeList("host, intel"), ElementsAre("apple", "drm", "mediatek", "neuron"));
  EXPECT_THAT(ParseProbeList("cuda").status().message(), ::testing::HasSubstr("'cuda'"));
  EXPECT_FALSE(ParseProbeList("host,-host").ok());
}

}  // namespace
}  // namespace accelstat
