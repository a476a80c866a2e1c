#include "platform/probes/mediatek/mali_files.h"
#include "tests/platform/probes/mediatek/board_rig.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kMaliLoad[] = "device_utilization_ratio{device='gpu0'}";

TEST(MaliFiles, LoadHasFourFormatsAndNoOther) {
  for (const char* text : {"37\n", "37%", "37 3 60\n", "ACTIVE=37 3D/TA/COMPUTE=1/2/3 OPP_IDX=4"}) {
    EXPECT_EQ(mediatek::ParseLoad(text), 0.37) << text;
  }
  for (const char* text :
       {"", "101", "-1", "37 63", "3.7", "ACTIVE=x", "GPU DVFS doesn't be enabled"}) {
    EXPECT_EQ(mediatek::ParseLoad(text), std::nullopt) << text;
  }
}

class MaliTest : public BoardRig {
 protected:
  MaliTest() {
    os.Remove("/dev/apusys");
    os.links[folder + "/driver"] = "../drivers/mali";
  }

  void UsePanfrost() {
    os.links[folder + "/driver"] = "../drivers/panfrost";
    os.Set("/sys/class/drm/renderD128/device/uevent", "DRIVER=panfrost\nOF_COMPATIBLE_0=arm,mali");
    os.links["/sys/class/drm/renderD128/device"] = "../../../13000000.mali";
    os.Set("/sys/class/devfreq/13000000.mali/cur_freq", 390'000'000);
    SetProcess(100, "app");
  }

  const std::string folder = "/sys/bus/platform/devices/13000000.mali";
};

TEST_F(MaliTest, EachLoadFileIsUsedWhenTheBetterOnesAreMissing) {
  options.intrusive = {"mali_proc"};
  const std::vector<std::pair<std::string, const char*>> files = {
      {folder + "/gpu_utilization", "10%"},
      {"/sys/kernel/ged/hal/gpu_utilization", "20 5 75"},
      {"/sys/kernel/debug/ged/hal/gpu_utilization", "30 0 70"},
      {"/sys/module/ged/parameters/gpu_loading", "40"},
      {"/proc/mtk_mali/utilization", "ACTIVE=50"},
      {"/proc/mtk_mali/gpu_utilization", "ACTIVE=60"}};
  for (const auto& [path, text] : files) os.Set(path, text);
  Sample();
  for (size_t i = 0; i < files.size(); ++i) {
    Sample();
    EXPECT_NEAR(Value(kMaliLoad), 0.1 * static_cast<double>(i + 1), 1e-9);
    os.Remove(files[i].first);
  }
  Sample();
  EXPECT_FALSE(Has(kMaliLoad));
}

TEST_F(MaliTest, DriversCountersWrap) {
  os.Set("/sys/kernel/debug/mali0/dvfs_utilization",
         "busy_time: 4294967290 idle_time: 0 protm_time: 0");
  Sample();
  os.Set("/sys/kernel/debug/mali0/dvfs_utilization", "busy_time: 24 idle_time: 10 protm_time: 0");
  Sample();
  EXPECT_DOUBLE_EQ(Value(kMaliLoad), 0.75);
  EXPECT_FALSE(snapshot.devices.at(0).accounting.busy_misses_work);
}

TEST_F(MaliTest, UnknownFormatIsQuotedEvenIfAnotherFileWorks) {
  os.Set(folder + "/gpu_utilization", "load: high");
  Sample();
  Sample();
  EXPECT_FALSE(Has(kMaliLoad));
  EXPECT_THAT(Doctor("busy time", "gpu0"), AllOf(HasSubstr("failing"), HasSubstr("'load: high'")));
  os.Set("/sys/module/ged/parameters/gpu_loading", 5);
  Sample();
  EXPECT_THAT(Doctor("a better load file", "gpu0"), HasSubstr("'load: high'"));
}

TEST_F(MaliTest, StaleGovernorLoadIsIgnoredWhileTheGpuIsOff) {
  os.Set("/sys/module/ged/parameters/gpu_loading", 80);
  for (const int milliseconds : {100, 900, 950}) {
    SetPower(milliseconds, milliseconds == 900 ? "active" : "suspended", folder + "/power");
    Sample();
  }
  EXPECT_EQ(Value(kMaliLoad), 0);
  EXPECT_DOUBLE_EQ(Value("engine_busy_seconds_total{device='gpu0',engine='gpu'}"), 0.8);
}

TEST_F(MaliTest, OnlyRuntimePmProvesThatAHolderWasIdle) {
  os.Set("/sys/module/ged/parameters/gpu_loading", 0);
  os.Set(folder + "/power/autosuspend_delay_ms", 50);
  SetProcess(100, "app");
  SetDescriptor(100, 5, "", "/dev/mali0");
  SetPower(60'000, "suspended", folder + "/power");
  Sample();
  EXPECT_TRUE(Sample().processes.at(0).busy_unknown.empty());
  EXPECT_EQ(snapshot.devices.at(0).accounting.wake_seconds, 0.05);
  SetPower(60'400, "suspended", folder + "/power");
  EXPECT_EQ(Sample().processes.at(0).busy_unknown.at("gpu0"), Doubt::kNoBusyTime);
}

TEST_F(MaliTest, RuntimePmThatWasOnlyUsedAtBootIsNotTrusted) {
  os.Set("/sys/module/ged/parameters/gpu_loading", 80);
  SetPower(120, "suspended", folder + "/power");
  Sample();
  Sample();
  EXPECT_FALSE(Has("awake"));
  EXPECT_DOUBLE_EQ(Value(kMaliLoad), 0.8);
}

TEST_F(MaliTest, OnAPhoneUsersAreHiddenUnlessTheDriverListsThem) {
  os.Set("/system/build.prop", "");
  SetProcess(100, "app");
  os.Set("/proc/mtk_mali/gpu_memory", "mali0 0");
  EXPECT_FALSE(Sample().devices.at(0).accounting.users_hidden);
  os.Deny("/proc/mtk_mali/gpu_memory");
  EXPECT_TRUE(Sample().devices.at(0).accounting.users_hidden);
}

TEST_F(MaliTest, MemoryIsInPagesAndAProcessHasSeveralContexts) {
  SetProcess(100, "app");
  os.Set("/proc/mtk_mali/gpu_memory",
         "mali0                  100\n  kctx-0x00000000abcd0000         10        100\n"
         "  kctx-0x00000000abcd1000         20        100");
  Sample();
  EXPECT_EQ(Value("memory_used_bytes{device='gpu0',location='system'}"), 100 * 4096);
  EXPECT_EQ(Value("process_memory_bytes{device='gpu0',location='system',process='app'}"),
            30 * 4096);
}

TEST_F(MaliTest, CapturedClocks) {
  NEEDS_CAPTURES();
  os.files["/proc/gpufreqv2/gpufreq_status"] = Capture("mediatek/gpufreq_status-line.txt");
  const std::string table = Capture("mediatek/gpufreq_opp_dump-dimensity1200-excerpt.txt");
  os.files["/proc/gpufreq/gpufreq_opp_dump"] = table;
  Sample();
  EXPECT_EQ(Value("frequency_hertz{device='gpu0',clock='gpu'}"), 570e6);
  EXPECT_EQ(Value("frequency_max_hertz{device='gpu0',clock='gpu'}"), 886e6);
  EXPECT_EQ(mediatek::ParseTopOperatingPoint(table.substr(table.find("[09]"))), 825e6);
}

TEST_F(MaliTest, PanfrostIsOneDeviceWithTheCapturesTimes) {
  NEEDS_CAPTURES();
  UsePanfrost();
  os.Set("/sys/class/drm/renderD128/device/profiling", 1);
  Sample();
  EXPECT_EQ(Value(kMaliLoad), 0);
  SetProcess(200, "new");
  SetDescriptor(200, 5, Capture("mediatek/panfrost-fdinfo.txt"));
  ASSERT_EQ(Sample(absl::Seconds(2)).devices.size(), 1);
  EXPECT_EQ(snapshot.devices[0].model, "Genio 700 Mali");
  EXPECT_NEAR(Value("engine_busy_seconds_total{device='gpu0',engine='fragment'}"), 1.84658488,
              1e-9);
  EXPECT_NEAR(Value("engine_busy_seconds_total{device='gpu0',engine='vertex-tiler'}"), 0.071932239,
              1e-9);
  EXPECT_EQ(Value("process_memory_bytes{device='gpu0',location='system',process='new'}"), 37371904);
}

TEST_F(MaliTest, PanfrostWithProfilingOffIsUnavailableThoughItPrintsTimes) {
  UsePanfrost();
  os.Set("/sys/class/drm/renderD128/device/profiling", 0);
  SetDescriptor(100, 5, "drm-driver:\tpanfrost\ndrm-client-id:\t1\ndrm-engine-fragment:\t7 ns\n");
  Sample();
  Sample();
  EXPECT_FALSE(Has(kMaliLoad) || Has("process_busy_seconds"));
  EXPECT_THAT(Doctor("time per process", "gpu0"),
              AllOf(HasSubstr("unavailable"), HasSubstr("echo 1")));
}

TEST_F(MaliTest, OlderPanfrostIsTrustedOnlyAfterItCountsTime) {
  UsePanfrost();
  for (const char* nanoseconds : {"0", "0", "5", "500000005"}) {
    SetDescriptor(100, 5,
                  absl::StrCat("drm-driver:\tpanfrost\ndrm-client-id:\t1\ndrm-engine-fragment:\t",
                               nanoseconds, " ns\n"));
    Sample();
    EXPECT_EQ(Has("engine_busy"), nanoseconds[0] != '0');
  }
  EXPECT_DOUBLE_EQ(Value(kMaliLoad), 0.5);
}

TEST_F(MaliTest, DramRateComesFromItsBestSource) {
  os.Set("/sys/bus/platform/drivers/emi_clk_test/read_dram_data_rate", "DRAM data rate = 3200");
  os.Set("/sys/bus/platform/devices/10012000.dvfsrc/dvfsrc_dump", "DDR       : 2400000  khz");
  os.Set("/sys/class/devfreq/mtk-dvfsrc-devfreq/cur_freq", 1'600'000'000);
  for (const auto& [rate, path] : {std::pair{3200e6, "/sys/bus/platform/drivers"},
                                   {2400e6, "/sys/bus/platform/devices/1001"},
                                   {1600e6, "/none"}}) {
    Sample();
    EXPECT_EQ(Value("host_dram_transfers_per_second"), rate);
    os.Remove(path);
  }
  os.Set("/sys/class/devfreq/mtk-dvfsrc-devfreq/cur_freq", 0);
  Sample();
  EXPECT_FALSE(Has("host_dram"));
  EXPECT_THAT(Doctor("DRAM data rate"), HasSubstr("absent"));
}

}  // namespace
}  // namespace accelstat
