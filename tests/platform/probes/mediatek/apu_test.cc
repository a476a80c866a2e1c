#include "platform/probes/mediatek/board.h"
#include "tests/platform/probes/mediatek/board_rig.h"

namespace accelstat {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Board, IsNamedAfterItsGenioElseItsDie) {
  const std::pair<std::string, const char*> cases[] = {
      {"mediatek,mt8365-evk mediatek,mt8365", "Genio 350"},
      {"mediatek,mt8370-evk mediatek,mt8370 mediatek,mt8390 mediatek,mt8188", "Genio 510"},
      {"vendor,board mediatek,mt8390 mediatek,mt8188", "Genio 700"},
      {"radxa,nio-12l mediatek,mt8395 mediatek,mt8195", "Genio 1200"},
      {"mediatek,mt8371 mediatek,mt8189", "Genio 520"},
      {"mediatek,mt8391 mediatek,mt8189", "Genio 720"},
      {"google,ciri mediatek,MT8188", "MT8188"},
      {"mediatek,MT6893", "MT6893"},
      {"xlnx,zynqmp notmediatek,mt8390", "none"}};
  for (auto [compatible, name] : cases) {
    std::replace(compatible.begin(), compatible.end(), ' ', '\0');
    EXPECT_EQ(mediatek::ParseBoard(compatible).value_or(mediatek::Board{"none"}).name, name);
  }
}

class ApuTest : public BoardRig {
 protected:
  void AddTracing() {
    options.intrusive = {"apu_ftrace"};
    os.own_pid = 42;
    os.Set("/sys/kernel/tracing/events/mdw_rv_events/mdw_rv_cmd/enable", 0);
    os.on_make = [this](const std::string& folder) {
      instance = folder;
      for (const char* file :
           {"trace_clock", "trace_pipe", "events/mdw_rv_events/mdw_rv_cmd/enable"}) {
        os.files[folder + "/" + file] = "";
      }
    };
  }
  void Trace(const std::string& time, const std::string& payload) {
    os.files[instance + "/trace_pipe"] +=
        "  my app: 1-1501  [003] d..1. " + time + ": mdw_rv_cmd: " + payload + "\n";
  }

  void SetInterrupts(int count) {
    os.Set("/proc/interrupts", absl::StrCat("  CPU0 CPU1\n 11: 900 900 GICv3 27 Level arch_timer\n",
                                            "415: ", count, " 7 GICv3 660 Level apu_ipi"));
  }

  std::string instance;
};

TEST_F(ApuTest, OtherVendorsBoardHasNoDevices) {
  SetChips({"xlnx,zynqmp"});
  os.Set("/sys/class/thermal/thermal_zone0/type", "apu-thermal");
  EXPECT_THAT(Sample().devices, IsEmpty());
  EXPECT_THAT(Doctor("MediaTek chip"), HasSubstr("names no MediaTek chip"));
}

TEST_F(ApuTest, MainlineKernelHasNoApu) {
  os.Remove("/dev/apusys");
  os.Set("/sys/class/remoteproc/remoteproc0/name", "scp");
  EXPECT_THAT(Sample().devices, IsEmpty());
  EXPECT_THAT(Doctor("APU"), HasSubstr("MediaTek's kernel"));
}

TEST_F(ApuTest, WithoutRootThereAreAwakeTimeAndHolders) {
  os.Deny(kApuLog);
  AddApuUser(1500, "a");
  SetPower(5000, "active");
  Sample();
  SetPower(5400, "suspended");
  Sample();
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='apu0'}"), 0.4);
  EXPECT_EQ(Value("process_attached{device='apu0',process='a'}"), 1);
  EXPECT_FALSE(Has("device_utilization_ratio") || Has("process_busy_seconds"));
  EXPECT_THAT(Doctor("busy time", "apu0"), HasSubstr("denied"));
}

TEST_F(ApuTest, SelinuxGivesDenialsAndNoZeros) {
  for (const char* path :
       {"/proc/device-tree/compatible", "/dev/apusys", kApuLog, "/sys/bus/platform/devices",
        "/sys/class/devfreq", "/sys/class/thermal", "/sys/class/misc/apusys/queue/dla_task_num"}) {
    os.Deny(path);
  }
  Sample();
  EXPECT_EQ(Sample().devices.at(0).model, "MediaTek APU");
  for (const char* source : {"busy time", "awake time", "queues", "clock cap", "temperature"}) {
    EXPECT_THAT(Doctor(source, "apu0"), HasSubstr("denied: ")) << source;
  }
  EXPECT_FALSE(Has("awake") || Has("engine") || Has("frequency") || Has("temperature"));
}

TEST_F(ApuTest, WakeupSourceIsUsedWhenRuntimePmIsForcedOn) {
  os.Set(std::string(kApuPower) + "/control", "on");
  os.Set("/sys/class/wakeup/wakeup7/name", "mt8188_apupwr");
  for (const int second : {1, 2}) {
    SetPower(second * 1000, "active");
    os.Set("/sys/class/wakeup/wakeup7/total_time_ms", second * 250);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='apu0'}"), 0.25);
}

TEST_F(ApuTest, OnANewerChipAwakeTimeShowsOnlyOnceItMoves) {
  SetChips({"mediatek,mt8391"});
  SetPower(80, "suspended");
  Sample();
  Sample();
  EXPECT_FALSE(Has("awake"));
  SetPower(380, "suspended");
  EXPECT_DOUBLE_EQ(*Sample().devices.at(0).awake.at(0).ratio, 0.3);
}

TEST_F(ApuTest, PowerDeviceIsFoundUnderEachOfItsNames) {
  for (const char* device : {"devices/1c000000.apu-top-3", "devices/190e1000.apusys-rv",
                             "drivers/apu_top_3/19020000.power-controller"}) {
    const std::string folder = absl::StrCat("/sys/bus/platform/", device);
    SetPower(5000, "active", folder + "/power");
    Sample(absl::Seconds(31));
    EXPECT_THAT(Doctor("awake time", "apu0"), HasSubstr("working: " + folder));
    os.Remove(folder);
  }
}

TEST_F(ApuTest, InterruptsNeedNoRoot) {
  os.Deny(kApuLog);
  SetInterrupts(100);
  Sample();
  SetInterrupts(130);
  EXPECT_EQ(Sample().devices.at(0).interrupts.value().rate, 30);
}

TEST_F(ApuTest, WorkThatBypassesRuntimePmIsCountedAndDiscreditsIt) {
  os.files[kApuLog] = "";
  SetPower(80, "suspended");
  SetInterrupts(100);
  for (int second = 0; second < 4; ++second) Sample();
  EXPECT_FALSE(snapshot.devices.at(0).accounting.awake_misses_work);
  os.files[kApuLog] = Line(1004.25, "start", 9) + Line(1004.5, "done", 9);
  SetInterrupts(101);
  EXPECT_TRUE(Sample().devices.at(0).accounting.awake_misses_work);
  EXPECT_DOUBLE_EQ(Value(kApuBusy), 0.25);
}

TEST_F(ApuTest, OnAGenioEveryUserIsListed) {
  AddApuUser(1500, "a");
  EXPECT_FALSE(Sample().devices.at(0).accounting.users_hidden);
}

TEST_F(ApuTest, OnAPhoneAServiceMayWorkForAnyProcessAndRuntimePmProvesNothing) {
  SetChips({"mediatek,MT6989"});
  os.Set("/system/build.prop", "");
  const Accounting accounting = Sample().devices.at(0).accounting;
  EXPECT_TRUE(accounting.users_hidden);
  EXPECT_TRUE(accounting.awake_misses_work);
}

TEST_F(ApuTest, CapIsNotAClockAndASentinelIsNotATemperature) {
  os.Set("/sys/class/devfreq/soc:mdla-devfreq/cur_freq", 600'000'000);
  os.Set("/sys/class/devfreq/soc:mdla-devfreq/available_frequencies", "250000000 900000000");
  os.Set("/sys/class/misc/apusys/queue/dsp_task_num", 3);
  os.Set("/sys/class/thermal/thermal_zone0/type", "apu");
  os.Set("/sys/class/thermal/thermal_zone0/temp", -274000);
  Sample();
  EXPECT_EQ(Value("frequency_limit_hertz{device='apu0',clock='mdla'}"), 6e8);
  EXPECT_EQ(Value("throttled{device='apu0',reason='thermal'}"), 1);
  EXPECT_EQ(Value("engine_queue_depth{device='apu0',engine='vpu'}"), 3);
  EXPECT_FALSE(Has("frequency_hertz") || Has("temperature"));
}

TEST_F(ApuTest, ByDefaultNothingIsChanged) {
  AddTracing();
  options.intrusive = {};
  os.Set("/sys/kernel/debug/apusys/power", "");
  Sample();
  Sample();
  EXPECT_THAT(os.changes, IsEmpty());
}

TEST_F(ApuTest, ActualClockIsQueriedRarelyAndOnlyWhilePowered) {
  options.intrusive = {"apu_clock"};
  os.Set("/sys/kernel/debug/apusys/power",
         "PLL_CONN : opp 1 , 728000(kHz)\nPLL_MDLA : opp 2 , 750000(kHz)");
  SetPower(1, "suspended");
  Sample();
  EXPECT_THAT(os.changes, IsEmpty());
  SetPower(2, "active");
  for (int second = 0; second < 5; ++second) Sample();
  EXPECT_THAT(os.changes, ElementsAre("write /sys/kernel/debug/apusys/power curr_status 0"));
  EXPECT_EQ(Value("frequency_hertz{device='apu0',clock='mdla'}"), 750e6);
}

TEST_F(ApuTest, TraceGivesEachLayoutAndItsLosses) {
  AddTracing();
  AddApuUser(1500, "a");
  os.Set("/proc/1501/status", "Tgid:\t1500");
  Sample();
  Trace("1001.100000", "start,pid=1501,tgid=1500,kid=0x1,sc_rets=0x0");
  Trace("1001.200000", "end,pid=1501,tgid=1500,kid=0x1,sc_rets=0x0");
  Trace("1001.300000", "1,pid=1501,tgid=1500,kid=0x1,sc_rets=0x0");
  Trace("1001.400000", "2,pid=1501,tgid=1500,kid=0x1,sc_rets=0x4");
  Trace("1001.500000", "1,pid=1501,uid=0x7,rvid=0x8,sc_rets=0x1000000100000001");
  Trace("1001.600000", "2,pid=1501,uid=0x99,rvid=0x8,sc_rets=0x1000000100000001");
  Sample();
  EXPECT_NEAR(BusyOf("a"), 0.3, 1e-9);
  EXPECT_EQ(Value("device_executions_total{device='apu0',result='failed'}"), 1);
  EXPECT_EQ(Value("device_executions_total{device='apu0',result='unknown'}"), 2);
  os.files[instance + "/trace_pipe"] = "CPU:3 [LOST 120 EVENTS]\n";
  Sample();
  EXPECT_EQ(Value("probe_lost_events_total{probe='mediatek'}"), 120);
}

TEST_F(ApuTest, PrivateTraceInstanceAndOrphansAreRemoved) {
  AddTracing();
  const std::string instances = "/sys/kernel/tracing/instances/";
  for (const char* name : {"accelstat-1-5", "accelstat-77-5", "accelstat-0-5", "other-77-5"}) {
    os.Set(instances + name + "/trace", "");
  }
  for (const NamedProbe& probe : MakeProbes(shared_os, options)) probe.probe->Read();
  EXPECT_THAT(instance, HasSubstr(instances + "accelstat-42-"));
  EXPECT_THAT(os.changes,
              ElementsAre("remove " + instances + "accelstat-77-5", "make " + instance,
                          "write " + instance + "/trace_clock mono",
                          "write " + instance + "/events/mdw_rv_events/mdw_rv_cmd/enable 1",
                          "remove " + instance));
}

TEST_F(ApuTest, EventThatNeverFiresDoesNotReplaceTheLog) {
  AddTracing();
  os.files[kApuLog] = "";
  Sample();
  os.files[kApuLog] = Line(1001.25, "start", 9) + Line(1001.5, "done", 9);
  Sample();
  EXPECT_DOUBLE_EQ(Value(kApuBusy), 0.25);
}

TEST_F(ApuTest, LogIsUsedWithoutTheTraceEvent) {
  options.intrusive = {"apu_ftrace"};
  os.files[kApuLog] = "";
  Sample();
  EXPECT_EQ(Doctor("busy time", "apu0"), "working: /proc/aputag/mdw -> ");
  EXPECT_THAT(Doctor("trace event", "apu0"), HasSubstr("absent"));
  EXPECT_THAT(os.touched, Contains(kApuLog));
}

}  // namespace
}  // namespace accelstat
