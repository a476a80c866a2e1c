#include "tests/platform/probes/apple/mac_rig.h"

namespace accelstat {
namespace {

using AppleGpuTest = MacRig;

constexpr char kMetalJob[] = "process_busy_seconds_total{device='gpu0',engine='gpu',process='tf'}";

TEST_F(AppleGpuTest, MetalJobIsGpuWorkNotAneWork) {
  mac.coalition_ticks[1] = 77;
  mac.processes[9] = {.name = "tf"};
  mac.processes[8] = {.name = "Finder"};
  Gpu().properties["PerformanceStatistics"] = ValueTree::Dictionary{{"Device Utilization %", 90}};
  Gpu().children = {Client(1, 8, {3}), Client(2, 9, {100, 50})};
  SampleLive();
  Gpu().children[1] = Client(2, 9, {100.5, 50.25});
  mac.processes[9].user_ticks += kMachTicks / 2;
  SampleLive();
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.75);
  EXPECT_EQ(Value("engine_info{device='gpu0',engine='gpu',basis='clients'}"), 1);
  EXPECT_DOUBLE_EQ(Value(kMetalJob), 0.75);
  EXPECT_EQ(Value("device_utilization_ratio{device='ane0'}"), 0);
  EXPECT_FALSE(Has("process_attached{device='ane0'"));
  EXPECT_DOUBLE_EQ(*snapshot.processes.at(0).cpu_ratio, 0.5);
  EXPECT_EQ(snapshot.processes.size(), 1) << "an idle client is not listed";
}

TEST_F(AppleGpuTest, OverlappingClientsAreBoundedByAwakeTime) {
  const std::string group = "GPU Stats/GPU Performance States";
  mac.channels[group] = {{.name = "GPUPH", .states = {{"OFF", 1}, {"P1", 0}}}};
  mac.processes[9] = {.name = "tf"};
  for (int second = 0; second <= 4; ++second) {
    Channel("GPUPH", group).states[0].second += kMachTicks / 2;
    Channel("GPUPH", group).states[1].second += kMachTicks / 2;
    Gpu().children = {Client(2, 9, {0.75 * second})};
    SampleLive();
  }
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.5);
  EXPECT_DOUBLE_EQ(Value("engine_busy_seconds_total{device='gpu0',engine='gpu'}"), 4 * 0.5);
}

TEST_F(AppleGpuTest, AppsEnergyIsSplitAmongItsProcessesByGpuTime) {
  mac.processes[8] = {.name = "light", .coalition = 7};
  mac.processes[9] = {.name = "heavy", .coalition = 7};
  mac.coalition_ticks[7] = 0;
  for (int second = 0; second <= 2; ++second) {
    mac.gpu_nanojoules[7] += 8'000'000'000;
    Gpu().children = {Client(1, 8, {0.125 * second}), Client(2, 9, {0.375 * second})};
    SampleLive();
  }
  EXPECT_DOUBLE_EQ(Value("process_energy_joules_total{device='gpu0',process='light'}"), 2 * 2);
  EXPECT_DOUBLE_EQ(Value("process_energy_joules_total{device='gpu0',process='heavy'}"), 2 * 6);
}

TEST_F(AppleGpuTest, GpuThatIsOffHasNoTemperature) {
  mac.services["AppleSMC"] = {{.name = "AppleSMCKeysEndpoint"}};
  mac.smc = {{"Tg04", -4}, {"Tg05", 2.4F}};
  SampleLive();
  EXPECT_FALSE(Has("temperature_celsius{device='gpu0'"));
  EXPECT_THAT(Doctor("temperature", "gpu0"), ::testing::HasSubstr("while their block is off"));
}

TEST_F(AppleGpuTest, ClosingAContextDoesNotChangeTheTotal) {
  mac.processes[9] = {.name = "tf"};
  for (const std::vector<double>& contexts :
       {std::vector{100.0, 0.0}, {100.25, 0.25}, {0.25}, {0.5}, {0.75}}) {
    Gpu().children = {Client(2, 9, contexts)};
    SampleLive();
  }
  EXPECT_DOUBLE_EQ(Value(kMetalJob), 1);
  EXPECT_EQ(Value("engine_info{device='gpu0',engine='gpu',basis='clients'}"), 1);
}

TEST_F(AppleGpuTest, NewClientCountsFullyEvenIfItsProcessIsListedLate) {
  Gpu().children = {Client(1, 1, {})};
  SampleLive();
  Gpu().children.push_back(Client(2, 9, {0.25}));
  SampleLive();
  mac.processes[9] = {.name = "tf"};
  Gpu().children[1] = Client(2, 9, {0.75});
  SampleLive();
  EXPECT_DOUBLE_EQ(Value(kMetalJob), 0.75);
}

TEST_F(AppleGpuTest, ClockKeepsTheTablesOrderAndIsUnknownPastItsEnd) {
  const std::string group = "GPU Stats/GPU Performance States";
  mac.services["AppleARMIODevice"] = {
      {.name = "other"},
      {.name = "pmgr",
       .properties = {{"voltage-states9", ClockTable({0, 1312, 1242}, 1'000'000)}}}};
  mac.channels[group] = {
      {.name = "GPUPH", .states = {{"OFF", 1}, {"P1", 0}, {"P2", 0}, {"P3", 0}}}};
  SampleLive();
  Channel("GPUPH", group).states[2].second += 100;
  SampleLive();
  EXPECT_EQ(Value("frequency_hertz{device='gpu0',clock='gpu'}"), 1242e6);
  EXPECT_EQ(Value("frequency_max_hertz{device='gpu0',clock='gpu'}"), 1312e6);
  Channel("GPUPH", group).states[3].second += 100;
  SampleLive();
  EXPECT_FALSE(Has("frequency_hertz"));
}

TEST_F(AppleGpuTest, DeviceUtilizationIsNoLoadEvenWithoutClients) {
  Gpu().properties["PerformanceStatistics"] = ValueTree::Dictionary{{"Device Utilization %", 67}};
  SampleLive();
  SampleLive();
  EXPECT_FALSE(Has("device_utilization_ratio{device='gpu0'"));
  EXPECT_TRUE(snapshot.devices[0].accounting.users_hidden);
}

}  // namespace
}  // namespace accelstat
