#include "exporter/analysis/run_sampler.h"

#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gmock/gmock.h"

namespace accelstat {
namespace {

// Its device's model says whether the read was the first. Every later read misses a run's deadline.
class SlowingProbe final : public Probe {
 public:
  Readings Read() override {
    const bool first = std::exchange(first_, false);
    if (!first) std::this_thread::sleep_for(std::chrono::milliseconds(400));
    DeviceReading device;
    device.bus_id = "0";
    device.family = "npu";
    device.model = first ? "first read" : "later read";
    return {.present = true, .devices = {device}};
  }

 private:
  bool first_ = true;
};

TEST(RunSampler, RunDoesNotEndOnTheOldReadingsOfALateProbe) {
  std::vector<NamedProbe> probes;
  probes.push_back({"probe", std::make_unique<SlowingProbe>()});
  Sampler sampler(*OpenOs("/"), std::move(probes),
                  {.assembler = {"test", absl::Milliseconds(1)}, .stuck_after = absl::Hours(1)});
  RunSampler run(sampler);
  run.FollowAttached(absl::Nanoseconds(1), StopSignals(/*pass_on=*/false));
  EXPECT_EQ(run.builder().observation().devices().at(0).last.model, "later read");
}

}  // namespace
}  // namespace accelstat
