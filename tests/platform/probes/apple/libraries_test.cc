// Tests the library adapter and the host probe on a Mac that has every kind of source.
#include "tests/platform/probes/apple/mac_rig.h"
#include "tests/support/heap.h"

namespace accelstat {
namespace {

using ::testing::HasSubstr;

class MacLibrariesTest : public MacRig {
 protected:
  MacLibrariesTest() {
    mac.SetNumbers("hw.memsize", uint64_t{256} << 30U);
    mac.SetNumbers("hw.pagesize", uint64_t{16384});
    mac.memory_pages = {{140, 65536}};
    mac.services["AppleSMC"] = {{.name = "AppleSMC"}, {.name = "AppleSMCKeysEndpoint"}};
    mac.smc = {{"PSTR", 20}, {"Te05", 40}, {"Tp01", 60}, {"Tp02", -3}, {"Tp0#", 99}, {"Tp05", 900}};
    mac.hid = {{"GPU MTR Temp Sensor1", 44}, {"gas gauge battery", 20}};
    mac.channels["AMC Stats/Perf Counters"] = {{"ANE DCS RD"}};
    mac.refused = {"AMC Stats/Perf Counters"};
    mac.channels["SoC Stats/Cluster Power States"] = {{.name = "ANE0", .states = {{"ACT", 1}}}};
    mac.coalition_ticks[1] = 1;
    Gpu().properties["PerformanceStatistics"] =
        ValueTree::Dictionary{{"In use system memory", 4096}, {"Renderer Utilization %", 9.5}};
    Gpu().children = {Client(1, 1, {})};
  }
};

TEST_F(MacLibrariesTest, HostHasItsCpusSensorsAndPressure) {
  mac.cpu_ticks = {{0xffffffe0, 0, 0, 0}, {0, 0, 0, 0}};
  mac.thermal_level = 2;
  SampleLive();
  mac.cpu_ticks = {{18, 0, 50, 0}, {0, 0, 100, 0}};
  SampleLive();
  EXPECT_DOUBLE_EQ(*snapshot.host->cpu_busy_ratio, 0.25);
  EXPECT_EQ(Value("host_memory_available_bytes"), 255.0 * (1 << 30));
  EXPECT_EQ(Value("host_temperature_celsius{sensor='cpu'}"), 50);
  EXPECT_EQ(Value("temperature_celsius{device='gpu0',sensor='gpu'}"), 44);
  EXPECT_EQ(Value("host_thermal_pressure"), 2);
  EXPECT_THAT(Doctor("memory traffic", "ane0"), HasSubstr("refuses"));
  EXPECT_THAT(Doctor("swap"), HasSubstr("absent: cannot read the sysctl vm.swapusage"));
}

TEST_F(MacLibrariesTest, GroupsOfOneDriverShareASample) {
  mac.channels["GPU Stats/GPU Performance States"] = {{.name = "GPUPH", .states = {{"OFF", 1}}}};
  SampleLive();
  mac.samples_taken = 0;
  SampleLive(3000);
  EXPECT_EQ(mac.samples_taken, 1);
  EXPECT_DOUBLE_EQ(Value("power_watts{device='ane0'}"), 3);
  EXPECT_TRUE(Has("awake_seconds_total{device='gpu0'") && Has("awake_seconds_total{device='ane0'"));
}

TEST_F(MacLibrariesTest, GroupThatTheSharedSubscriptionLacksIsReadAloneOrExplained) {
  mac.channels["GPU Stats/GPU Performance States"] = {{.name = "GPUPH", .states = {{"OFF", 1}}}};
  mac.refused.insert("GPU Stats/GPU Performance States");
  mac.dropped_if_merged = {"SoC Stats/Cluster Power States"};
  SampleLive();
  mac.samples_taken = 0;
  SampleLive(3000);
  EXPECT_EQ(mac.samples_taken, 2);
  EXPECT_DOUBLE_EQ(Value("power_watts{device='ane0'}"), 3);
  EXPECT_THAT(Doctor("awake time", "ane0"), HasSubstr("cluster"));
  EXPECT_THAT(Doctor("awake time", "gpu0"), HasSubstr("refuses a subscription"));
}

TEST_F(MacLibrariesTest, OtherUsersProcessesAreNamedAsDenied) {
  mac.processes[2] = {.name = "WindowServer", .uid = 88};
  Gpu().children.push_back(Client(2, 2, {0}));
  SampleLive();
  Gpu().children[1] = Client(2, 2, {0.5});
  SampleLive();
  EXPECT_EQ(snapshot.processes.at(0).user, "88");
  EXPECT_FALSE(Has("process_cpu_seconds_total"));
  EXPECT_THAT(Doctor("other users' CPU time and memory"), HasSubstr("denied"));
}

TEST_F(MacLibrariesTest, VirtualMachineHasOnlyItsHost) {
  mac.SetNumbers("kern.hv_vmm_present", 1);
  SampleLive();
  EXPECT_TRUE(snapshot.devices.empty());
  EXPECT_TRUE(Has("host_memory_available_bytes"));
  EXPECT_THAT(Doctor("Apple's GPU and Neural Engine"), HasSubstr("virtual machine"));
}

TEST_F(MacLibrariesTest, IntelMacHasOnlyItsHostAndWhatIsWatched) {
  mac.SetText("machdep.cpu.brand_string", "Intel(R) Core(TM) i9-9880H CPU @ 2.30GHz");
  options.watch = *WatchList::Parse("launchd");
  SampleLive();
  EXPECT_TRUE(snapshot.devices.empty());
  EXPECT_EQ(snapshot.processes.size(), 1);
  EXPECT_THAT(Doctor("Apple's GPU and Neural Engine"), HasSubstr("Intel Mac"));
}

TEST_F(MacLibrariesTest, RosettaOmitsValuesBasedOnPagesOrTicks) {
  mac.SetNumbers("sysctl.proc_translated", 1);
  options.watch = *WatchList::Parse("launchd");
  SampleLive();
  EXPECT_FALSE(Has("device_info") || Has("process_cpu") || Has("process_attached") ||
               Has("host_memory_available"));
  EXPECT_THAT(Doctor("memory"), HasSubstr("build it for arm64"));
}

TEST_F(MacLibrariesTest, WatchNeedsNoAppleProbe) {
  options.left_out = {"apple"};
  options.watch = *WatchList::Parse("launchd");
  EXPECT_EQ(Sample().processes.size(), 1);
}

TEST_F(MacLibrariesTest, DayOfSamplesWithChurnLeaksNothing) {
  // Bypass the rig, whose checks would take minutes.
  const std::vector<NamedProbe> probes = MakeProbes(shared_os, options);
  Assembler assembler({}, os.now);
  size_t held = 0;
  std::optional<size_t> heap;
  constexpr int kStep = 10;
  for (int second = 0; second <= 24 * 3600; second += kStep) {
    const int pid = 100 + second / 60;
    if (second % 60 == 0) {
      mac.processes.erase(pid - 1);
      mac.coalition_ticks.erase(pid - 1);
      mac.processes[pid] = {
          .name = absl::StrCat("job", pid % 20), .coalition = uint64_t(pid), .neural_bytes = 1};
    }
    mac.coalition_ticks[pid] += kStep * kMachTicks / 2;
    Gpu().children = {Client(pid, pid, {second % 60 / 4.0})};
    os.now += absl::Seconds(kStep);
    mac.now += kStep * kMachTicks;
    Publish(2000, 1000);
    results.clear();
    for (const NamedProbe& probe : probes) {
      results.push_back({probe.name, std::make_shared<Readings>(probe.probe->Read())});
    }
    snapshot = assembler.Assemble(results, os.now, os.WallTime());
    if (second == 3600) {
      held = mac.Held();
      heap = HeapBytes();
    }
  }
  EXPECT_NEAR(snapshot.devices.at(1).engines.at(0).busy_seconds, 12 * 3600, 1e-3);
  EXPECT_EQ(mac.Held(), held);
  if (heap) {
    EXPECT_LT(HeapBytes(), *heap + 16'384);
  }
  libraries.reset();
  EXPECT_EQ(mac.Held(), 0);
}

class MissingSymbolTest : public MacLibrariesTest,
                          public ::testing::WithParamInterface<std::string> {};

TEST_P(MissingSymbolTest, AffectsOnlyTheSourcesThatUseIt) {
  mac.missing = {GetParam()};
  SampleLive();
  SampleLive();
  const int working = int{Has("host_cpu_seconds_total")} + int{Has("host_thermal_pressure")} +
                      int{Has("host_memory_total_bytes")} + int{Has("power_watts{device='ane0'")} +
                      int{Has("device_utilization_ratio{device='gpu0'")};
  EXPECT_GE(working, 3);
  std::string details;
  for (const ProbeState& probe : snapshot.probes) {
    for (const Source& source : probe.sources) details += source.detail + "\n";
  }
  EXPECT_THAT(details, HasSubstr("has no " + GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Each, MissingSymbolTest, ::testing::ValuesIn(FakeMac::SymbolNames()));

}  // namespace
}  // namespace accelstat
