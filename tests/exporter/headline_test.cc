#include "exporter/views/headline.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/exporter/example.h"

namespace accelstat {
namespace {

Process UserOf(const std::string& device, const std::string& name, std::optional<double> load) {
  DeviceUse use{.device = device, .attached = true};
  if (load) use.engines = {{{"compute"}, 0, load}};
  return {.labels = {name}, .devices = {use}};
}

Snapshot GpuWithUsers(std::optional<double> load, std::vector<Process> users) {
  return {.devices = {{.name = "gpu0", .utilization_ratio = load}}, .processes = std::move(users)};
}

TEST(Headline, PutsBusyDevicesFirstAndNeverCallsAwakeTimeLoad) {
  Snapshot snapshot = Example();
  std::swap(snapshot.devices[0], snapshot.devices[1]);
  EXPECT_EQ(
      Headline(snapshot),
      "gpu0 is 75% busy for python3 chat.py. npu0 has an unknown load (awake 43% of the time).");
}

TEST(Headline, SaysWhyThereIsNoDevice) {
  Snapshot snapshot;
  EXPECT_EQ(Headline(snapshot),
            "No accelerator found. The data sources below show what was tried.");
  snapshot.probes = {{.name = "neuron"}};
  snapshot.probes[0].starting = true;
  EXPECT_EQ(Headline(snapshot), "The neuron probe is starting.");
  snapshot.missing_devices = {"npu0"};
  EXPECT_EQ(Headline(snapshot), "Every accelerator has vanished.");
}

TEST(Headline, DoesNotLetVideoOrOneCoreExplainTheWholeLoad) {
  const Process rocm = UserOf("gpu0", "rocm", std::nullopt);
  Process ffmpeg = UserOf("gpu0", "ffmpeg", 0.4);
  ffmpeg.devices[0].engines[0].id.name = "dec";
  EXPECT_EQ(Headline(GpuWithUsers(0.7, {ffmpeg, rocm})),
            "gpu0 is 70% busy, partly for ffmpeg, and held by rocm.");

  Snapshot cores = GpuWithUsers(0.8, {UserOf("gpu0", "one", 0.8), rocm});
  for (int core = 0; core < 8; ++core) {
    cores.devices[0].engines.push_back({{"compute", core}, Basis::kMeasured, 0, 0.8});
  }
  EXPECT_EQ(Headline(cores), "gpu0 is 80% busy, partly for one, and held by rocm.");
}

TEST(Headline, CreditsAProcessOnlyWithTheLoadThatItHas) {
  const Process desktop = UserOf("gpu0", "desktop", 0.02);
  EXPECT_EQ(Headline(GpuWithUsers(0.9, {desktop, UserOf("gpu0", "llm", 0.88)})),
            "gpu0 is 90% busy, mostly for llm.");
  EXPECT_EQ(Headline(GpuWithUsers(0.9, {desktop, UserOf("gpu0", "rocm", std::nullopt)})),
            "gpu0 is 90% busy and held by rocm.");
  EXPECT_EQ(Headline(GpuWithUsers(0.9, {UserOf("gpu0", "llm", 0.3)})),
            "gpu0 is 90% busy, partly for llm.");
  EXPECT_EQ(Headline(GpuWithUsers(0.9, {desktop})), "gpu0 is 90% busy.");
}

TEST(Headline, CallsADeviceIdleOnlyIfAllItsWorkIsCounted) {
  Snapshot snapshot = GpuWithUsers(0, {UserOf("gpu0", "llm", 0)});
  EXPECT_EQ(Headline(snapshot), "gpu0 is idle.");
  snapshot.processes[0].busy_unknown["gpu0"] = Doubt::kUncounted;
  EXPECT_EQ(Headline(snapshot),
            "gpu0 is held by llm and shows no load, but some work may not be counted.");
}

TEST(Headline, CallsADeviceAsleepOnlyIfItsAwakeTimeMissesNoWork) {
  Snapshot snapshot{.devices = {{.name = "npu0", .awake = {{"", 0, 0.0}}}}};
  EXPECT_EQ(Headline(snapshot), "npu0 is asleep.");
  snapshot.devices[0].accounting.awake_misses_work = true;
  EXPECT_EQ(Headline(snapshot), "npu0 has an unknown load.");
}

TEST(Headline, GivesManyDevicesOneSentence) {
  Snapshot snapshot;
  for (int number = 0; number < 4; ++number) {
    const std::string name = absl::StrCat("gpu", number);
    const double load = 0.5 + (0.1 * number);
    snapshot.devices.push_back({.name = name, .utilization_ratio = load});
    snapshot.processes.push_back(UserOf(name, "train", load));
  }
  EXPECT_EQ(Headline(snapshot), "4 devices are 50% to 80% busy for train (4 processes).");
  for (Device& device : snapshot.devices) device.utilization_ratio.reset();
  snapshot.processes = {UserOf("gpu2", "train", std::nullopt)};
  EXPECT_EQ(Headline(snapshot),
            "4 devices have an unknown load. One or more of them are held by train.");
}

}  // namespace
}  // namespace accelstat
