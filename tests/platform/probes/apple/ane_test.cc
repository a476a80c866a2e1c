#include "platform/probes/apple/macos/queries.h"
#include "tests/platform/probes/apple/mac_rig.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AneTest : public MacRig {
 protected:
  void AddStates(const std::string& subject, const std::string& name, const std::string& low,
                 const std::string& high) {
    mac.channels[subject].push_back({.name = name, .states = {{low, 5000}, {high, 0}}});
  }
  void AddResidency(const std::string& subject, const std::string& name, double high_share) {
    auto& states = Channel(name, subject).states;
    states[0].second += std::llround((1 - high_share) * kMachTicks);
    states[1].second += std::llround(high_share * kMachTicks);
  }
};

constexpr char kAneBusy[] = "engine_busy_seconds_total{device='ane0',engine='ane'}";

TEST_F(AneTest, TimeIsAttributedToTheAppAndMemoryToItsProcess) {
  mac.processes[50] = {.name = "Terminal", .coalition = 7, .started_seconds = 50};
  mac.processes[40] = {.name = "Python",
                       .coalition = 7,
                       .started_seconds = 90,
                       .neural_bytes = 4096,
                       .arguments = {"/x/Python", "/y/infer.py", "--key=secret"}};
  mac.coalition_ticks[7] = 500 * kMachTicks;  // Before we started.
  SampleLive();
  EXPECT_EQ(Value(kAneBusy), 0);
  mac.coalition_ticks[7] += kMachTicks * 4 / 10;
  SampleLive();
  EXPECT_DOUBLE_EQ(Value(kAneBusy), 0.4);
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='ane0'}"), 0.4);
  EXPECT_DOUBLE_EQ(
      Value("process_busy_seconds_total{device='ane0',engine='ane',process='Terminal'}"), 0.4);
  EXPECT_EQ(Value("process_memory_bytes{device='ane0',location='system',process='Python'}"), 4096);
  ASSERT_EQ(snapshot.processes.size(), 2);
  EXPECT_EQ(snapshot.processes[0].pid, std::nullopt);
  EXPECT_THAT(snapshot.processes[0].members, ElementsAre(40));
  EXPECT_DOUBLE_EQ(*snapshot.processes[0].devices[0].engines[0].busy_ratio, 0.4);
  EXPECT_EQ(snapshot.processes[1].script, "infer.py");
  EXPECT_EQ(snapshot.processes[1].user, "user");
  EXPECT_THAT(std::string(os.Query({mac_topic::kArguments, "40"})->bytes()),
              ::testing::Not(HasSubstr("TOKEN")));
}

TEST_F(AneTest, NewCoalitionCountsFromZeroButMissedCoalitionDoesNot) {
  mac.coalition_ticks[9] = 1;
  SampleLive();
  mac.coalition_ticks[5] = 300 * kMachTicks;
  mac.coalition_ticks[10] = kMachTicks / 4;
  SampleLive();
  EXPECT_DOUBLE_EQ(Value(kAneBusy), 0.25);
  mac.coalition_ticks.erase(10);
  SampleLive();
  EXPECT_DOUBLE_EQ(Value(kAneBusy), 0.25);
  EXPECT_TRUE(snapshot.processes.empty());
}

TEST_F(AneTest, TwoEnginesShareTheTimeAndAddTheirCores) {
  const ValueTree properties = ValueTree::Dictionary{{"ANEDevicePropertyNumANECores", 16}};
  mac.services["H11ANEIn"].assign(2, {.properties = {{"DeviceProperties", properties}}});
  mac.coalition_ticks[1] = 1;
  SampleLive();
  mac.coalition_ticks[1] += kMachTicks;
  SampleLive();
  EXPECT_DOUBLE_EQ(Value(kAneBusy), 0.5);
  EXPECT_EQ(Value("device_cores{device='ane0'}"), 32);
}

TEST_F(AneTest, AllZeroCountersAreNotReportedAsIdle) {
  SampleLive(3000);
  SampleLive(3000);
  EXPECT_FALSE(Has("device_utilization_ratio{device='ane0'"));
  EXPECT_DOUBLE_EQ(Value("power_watts{device='ane0'}"), 3);
  EXPECT_THAT(Doctor("busy time", "ane0"), HasSubstr("may not count it"));
}

TEST_F(AneTest, OlderMacosHasProcessCpuTimeButNoAneTime) {
  mac.SetText("kern.osproductversion", "12.7");
  mac.newest_usage_flavor = 5;
  options.watch = *WatchList::Parse("launchd");
  SampleLive();
  mac.processes[1].user_ticks += kMachTicks / 2;
  SampleLive();
  EXPECT_THAT(Doctor("busy time", "ane0"), HasSubstr("needs macOS 15"));
  EXPECT_DOUBLE_EQ(Value("process_cpu_seconds_total{mode='user',process='launchd'}"), 0.5);
}

TEST_F(AneTest, ShortStructIsNotReadPastItsEnd) {
  mac.coalition_bytes = size_t{38} * 8;
  SampleLive();
  EXPECT_THAT(Doctor("busy time", "ane0"), HasSubstr("absent: this macOS does not count ANE time"));
}

TEST_F(AneTest, EngineThatIsListedButNeverUsedIsNotAveragedIn) {
  const std::string clusters = "SoC Stats/Cluster Power States";
  for (const char* name : {"ANE0", "ANE1", "AVEMSR"}) AddStates(clusters, name, "INACT", "ACT");
  SampleLive();
  AddResidency(clusters, "ANE0", 1);
  AddResidency(clusters, "ANE1", 0);
  AddResidency(clusters, "AVEMSR", 1);
  SampleLive();
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='ane0',part='ane0'}"), 1);
  EXPECT_EQ(Value("awake_seconds_total{device='ane0',part='ane1'}"), 0);
  EXPECT_EQ(snapshot.devices[1].awake.size(), 2);
}

TEST_F(AneTest, FallsBackToFirmwareStateIfClusterStateIsRefused) {
  AddStates("SoC Stats/Cluster Power States", "ANE0", "INACT", "ACT");
  mac.refused = {"SoC Stats/Cluster Power States"};
  AddStates("ANE/IOP State", "status", "Off", "Running");
  SampleLive();
  AddResidency("ANE/IOP State", "status", 0.75);
  SampleLive();
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='ane0'}"), 0.75);
  EXPECT_THAT(Doctor("awake time", "ane0"), HasSubstr("firmware"));
  EXPECT_GT(snapshot.devices[1].accounting.wake_seconds, 5);
}

TEST_F(AneTest, GroupThatComesLateIsFound) {
  SampleLive();
  AddStates("ANE/IOP State", "status", "Off", "Running");
  SampleAfter(601);
  EXPECT_TRUE(Has("awake_seconds_total{device='ane0'"));
}

TEST_F(AneTest, FallsBackToBandwidthFloorIfStateNamesAreUnknown) {
  AddStates("SoC Stats/Cluster Power States", "ANE0", "S0", "S1");
  AddStates("PMP0/DCS Floor", "ANE-DCS-BW", "F1", "F2");
  SampleLive();
  AddResidency("PMP0/DCS Floor", "ANE-DCS-BW", 0.5);
  SampleLive();
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='ane0'}"), 0.5);
  EXPECT_TRUE(snapshot.devices[1].accounting.awake_misses_work);
}

TEST_F(AneTest, ServiceIsKnownByItsTruncatedName) {
  mac.processes[50] = {.name = "TGOnDeviceInferenceProviderService", .coalition = 7};
  for (int second = 0; second < 2; ++second) {
    mac.coalition_ticks[7] += kMachTicks / 2;
    mac.coalition_ticks[1] += kMachTicks / 4;
    SampleLive();
  }
  ASSERT_EQ(snapshot.processes.size(), 2);
  for (const Process& app : snapshot.processes) {
    EXPECT_EQ(app.service, app.labels.process != "launchd") << app.labels.process;
  }
}

TEST_F(AneTest, ThrottlingIsReportedWhileATriggerIsActive) {
  const std::string events = "SoC Stats/Events";
  const std::map<std::string, double> active = {{"ANE_THROTTLE_PPT_TRIG", 0},
                                                {"ANE_THROTTLE_EXT_TRIG0", 0.3},
                                                {"ANE_THROTTLE_EXT_TRIG1", 0},
                                                {"GPU_THROTTLE_SW_TRIG", 1}};
  for (const auto& [name, share] : active) AddStates(events, name, "INACT", "ACT");
  SampleLive();
  for (const auto& [name, share] : active) AddResidency(events, name, share);
  SampleLive();
  EXPECT_EQ(snapshot.devices[1].throttled,
            (std::map<std::string, bool>{{"ext", true}, {"ppt", false}}));
  for (const auto& [name, share] : active) AddResidency(events, name, 0);
  SampleLive();
  EXPECT_EQ(Value("throttled{device='ane0',reason='ext'}"), 0);
}

TEST_F(AneTest, DriversPowerStateIsTheLastResort) {
  for (const int state : {1, 1, 0, 1}) {
    mac.services["H11ANEIn"][0].properties["IOPowerManagement"] =
        ValueTree::Dictionary{{"CurrentPowerState", state}};
    SampleLive();
  }
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='ane0'}"), 2);
}

TEST_F(AneTest, TrafficIsOnlyTheAnesOwnByteCounters) {
  const std::string group = "AMC Stats/Perf Counters";
  mac.channels[group] = {{"ANE0 DCS RD"}, {"DIE1 ANE0 DCS RD"}, {"ANE DCS WR"}, {"GFX DCS RD"}};
  SampleLive();
  for (FakeMac::Channel& channel : mac.channels[group]) channel.value += 1000;
  SampleLive();
  EXPECT_EQ(Value("transferred_bytes_total{device='ane0',direction='read'}"), 2000);
  EXPECT_EQ(Value("transferred_bytes_total{device='ane0',direction='write'}"), 1000);
}

TEST_F(AneTest, DirectClientIsAHolderButTheDaemonIsNot) {
  mac.processes[20] = {.name = "aned"};
  mac.processes[21] = {.name = "whisper"};
  FakeMac::Entry between{.type = "Node"};
  for (const char* creator : {"pid 20, aned", "pid 21, whisper"}) {
    between.children.push_back({.type = "H1xANELoadBalancerDirectPathClient",
                                .properties = {{"IOUserClientCreator", creator}}});
  }
  mac.services["H1xANELoadBalancer"] = {{.children = {between}}};
  SampleLive();
  ASSERT_EQ(snapshot.processes.size(), 1);
  EXPECT_EQ(Value("process_attached{device='ane0',process='whisper'}"), 1);
  mac.services.erase("H1xANELoadBalancer");
  SampleLive();
  EXPECT_EQ(Value("process_attached{device='ane0',process='whisper'}"), 0);
}

TEST_F(AneTest, AppRecoversAfterMissingFromResponses) {
  const std::string busy = "process_busy_seconds_total{device='ane0',engine='ane',process='app'}";
  const auto work = [&](int seconds) {
    for (int second = 0; second < seconds; ++second) {
      mac.coalition_ticks[7] += kMachTicks / 2;
      SampleLive();
    }
  };
  mac.processes[50] = {.name = "app", .coalition = 0};
  work(2);
  mac.processes[50].coalition = 7;
  work(40);
  const auto ticks = mac.coalition_ticks.extract(7);
  SampleLive();
  mac.coalition_ticks[7] = ticks.mapped();
  work(4);
  const double before = Value(busy);
  work(2);
  EXPECT_DOUBLE_EQ(Value(busy) - before, 1);
}

}  // namespace
}  // namespace accelstat
