#include "absl/strings/str_replace.h"
#include "tests/support/captures.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr char kRender[] = "engine_busy_seconds_total{device='gpu0',engine='render'}";
constexpr char kUtilization[] = "device_utilization_ratio{device='gpu0'}";

std::string RenderOf(const std::string& process) {
  return "process_busy_seconds_total{device='gpu0',engine='render',process='" + process + "'}";
}

class DrmProbe : public Rig {
 protected:
  DrmProbe() {
    AddCard(1, "i915", "0000:00:02.0");
    SetProcess(100, "app");
  }
};

TEST_F(DrmProbe, DeviceWithoutClientsIsIdle) {
  os.Set("/sys/class/drm/card1/engine/rcs0/name", "rcs0");
  Sample();
  EXPECT_EQ(Value(kRender), 0);
  EXPECT_EQ(Value(kUtilization), 0);
}

TEST_F(DrmProbe, InheritedDescriptorIsCountedOnceAndNotForSystemd) {
  SetProcess(200, "child");
  for (const double seconds : {7.0, 7.5}) {
    for (const int pid : {1, 100, 200}) {
      SetDescriptor(pid, 5, I915Client(9, seconds, "drm-resident-system0:\t4 KiB\n"));
      SetDescriptor(pid, 6, I915Client(9, seconds, "drm-resident-system0:\t4 KiB\n"));
    }
    Sample();
  }
  EXPECT_EQ(Value(kRender), 0.5);
  EXPECT_EQ(Value(RenderOf("app")), 0.5);
  EXPECT_EQ(Value("memory_used_bytes{device='gpu0',location='system'}"), 4096);
  EXPECT_EQ(snapshot.processes.size(), 1);

  EndProcess(100);
  for (const int pid : {1, 200}) {
    for (const int number : {5, 6}) SetDescriptor(pid, number, I915Client(9, 7.75));
  }
  Sample();
  EXPECT_EQ(Value(kRender), 0.75);
  EXPECT_EQ(Value(RenderOf("child")), 0.25);
}

TEST_F(DrmProbe, SameClientIdOnTwoDevicesIsTwoClients) {
  AddCard(2, "i915", "0000:03:00.0");
  for (const double seconds : {0.0, 0.5}) {
    SetDescriptor(100, 5, I915Client(9, seconds));
    // In a container, the second card's node may have the first card's name.
    SetDescriptor(100, 6,
                  absl::StrReplaceAll(I915Client(9, seconds / 2), {{"00:02.0", "03:00.0"}}));
    Sample();
  }
  EXPECT_EQ(Value(kRender), 0.5);
  EXPECT_EQ(Value("engine_busy_seconds_total{device='gpu1',engine='render'}"), 0.25);
}

TEST_F(DrmProbe, ClassIsDividedByItsCapacityEvenIfAReadLosesThatLine) {
  SetDescriptor(100, 5,
                I915Client(9, 0, "drm-engine-video:\t0 ns\ndrm-engine-capacity-video:\t2\n"));
  Sample();
  SetDescriptor(100, 5, I915Client(9, 0, "drm-engine-video:\t1000000000 ns\n"));
  Sample();
  EXPECT_EQ(Value("engine_busy_seconds_total{device='gpu0',engine='video'}"), 0.5);
}

TEST_F(DrmProbe, GpuIsNotCalledIdleFromInsideAContainer) {
  os.links["/proc/1/ns/pid"] = "pid:[4026532999]";
  Sample();
  Sample();
  EXPECT_TRUE(Has("device_info"));
  EXPECT_FALSE(Has("device_utilization_ratio"));
}

TEST_F(DrmProbe, ReusedDescriptorNumberIsANewClient) {
  SetDescriptor(100, 5, I915Client(9, 500));
  Sample();
  SetDescriptor(100, 5, I915Client(10, 0.25));
  Sample();
  EXPECT_EQ(Value(kRender), 0.25);
}

TEST_F(DrmProbe, ProcessThatClosesTheDeviceKeepsItsCpuSeries) {
  SetDescriptor(100, 5, I915Client(9, 0));
  Sample();
  os.Remove("/proc/100/fd/5");
  SetProcess(100, "app", 100);
  Sample();
  EXPECT_EQ(Value("process_attached{device='gpu0',process='app'}"), 0);
  EXPECT_EQ(Value("process_cpu_seconds_total{mode='user',process='app'}"), 1);
  EXPECT_EQ(Value(kUtilization), 0);
}

TEST_F(DrmProbe, MissingEngineKeysAreUnknownAndNotIdle) {
  os.Set("/sys/class/drm/card1/engine/rcs0/name", "rcs0");
  for (const char* fdinfo :
       {"pos:\t0\n", "drm-driver:\ti915\ndrm-client-id:\t4\ndrm-pdev:\t0000:00:02.0\n"}) {
    SetDescriptor(100, 5, fdinfo);
    Sample();
    EXPECT_FALSE(Has("engine_busy"));
    EXPECT_FALSE(Has("device_utilization"));
    EXPECT_THAT(Doctor("time per process", "gpu0"), ContainsRegex("^absent: .*6.5 is needed"));
  }
}

TEST_F(DrmProbe, ClockThatStaysAtZeroIsUnknownAndNotIdle) {
  AddCard(1, "xe", "0000:00:02.0");
  SetDescriptor(
      100, 5,
      "drm-driver:\txe\ndrm-client-id:\t4\ndrm-cycles-ccs:\t77\ndrm-total-cycles-ccs:\t0\n");
  Sample();
  EXPECT_FALSE(Has("engine_busy"));
  EXPECT_THAT(Doctor("time per process", "gpu0"), ContainsRegex("^absent: .*SR-IOV"));
}

TEST_F(DrmProbe, BadReadIsAGapThatLosesNothing) {
  SetDescriptor(100, 5, I915Client(9, 0));
  Sample();
  double seconds = 0;
  for (const std::string& bad : {std::string(), std::string("\x01junk\n"),
                                 I915Client(9, 1).substr(0, 30), std::string(1 << 20, 'x')}) {
    SetDescriptor(100, 5, bad);
    Sample();
    EXPECT_FALSE(Has("device_utilization"));
    EXPECT_THAT(Doctor("time per process", "gpu0"),
                ContainsRegex("^failing: .*/proc/100/fdinfo/5"));
    SetDescriptor(100, 5, I915Client(9, seconds += 1));
    Sample();
    EXPECT_EQ(Value(RenderOf("app")), seconds);
  }
}

TEST_F(DrmProbe, UnreadableProcessMakesTheSumALowerBound) {
  os.Deny("/proc/1/fd");
  EXPECT_TRUE(Sample().devices.at(0).clients_incomplete);
  EXPECT_EQ(Value("processes_unreadable"), 1);
  EXPECT_THAT(Doctor("all processes"), ContainsRegex("^denied: unreadable processes: 1.*sudo"));
}

TEST_F(DrmProbe, UnknownDriverEngineAndRegionArePassedThrough) {
  for (const char* time : {"0", "250000000"}) {
    SetDescriptor(100, 5,
                  absl::StrCat("drm-driver:\tnovel\ndrm-client-id:\t1\ndrm-engine-mac-array:\t",
                               time, " ns\ndrm-total-sram:\t1 KiB\n"),
                  "/dev/accel/accel7");
    Sample();
  }
  EXPECT_EQ(Value("engine_busy_seconds_total{device='npu0',engine='mac-array'}"), 0.25);
  EXPECT_EQ(Value("process_memory_bytes{device='npu0',process='app'}"), 1024);
  EXPECT_THAT(Doctor("memory location", "npu0"), HasSubstr("sram"));
  EndProcess(100);
  Sample();
  EXPECT_EQ(Value("engine_busy_seconds_total{device='npu0',engine='mac-array'}"), 0.25);
}

TEST_F(DrmProbe, DisplayControllerIsNotAnAccelerator) {
  os.Set("/sys/class/drm/card0/device/uevent", "DRIVER=ast\nPCI_SLOT_NAME=0000:00:01.0");
  SetDescriptor(100, 5, "pos:\t0\n", "/dev/dri/card0");
  EXPECT_EQ(Sample().devices.size(), 1);
  EXPECT_THAT(snapshot.processes, ::testing::IsEmpty());
}

TEST_F(DrmProbe, PanfrostWithoutProfilingIsNotIdle) {
  os.Remove("/sys/class/drm");
  os.Set("/sys/class/drm/renderD128/device/uevent",
         "DRIVER=panfrost\nOF_COMPATIBLE_0=arm,mali-valhall-jm");
  os.links["/sys/class/drm/renderD128/device"] = "../../../13000000.gpu";
  SetDescriptor(100, 5,
                "drm-driver:\tpanfrost\ndrm-client-id:\t1\ndrm-curfreq-fragment:\t800 MHz\n");
  EXPECT_EQ(Sample().devices.at(0).bus_id, "13000000.gpu");
  EXPECT_FALSE(Has("device_utilization"));
  EXPECT_EQ(Value("frequency_hertz{device='gpu0',clock='fragment'}"), 8e8);
  EXPECT_THAT(Doctor("time per process", "gpu0"), HasSubstr("profiling"));
}

// The second sample of each capture is derived: half a second more of the first engine's time.
struct CaptureCase {
  const char* file;
  const char* engine;  // As labels.
  std::vector<std::pair<const char*, const char*>> changes;
  std::optional<uint64_t> device_bytes, system_bytes;
};

class DrmCapture : public Rig, public ::testing::WithParamInterface<CaptureCase> {};

TEST_P(DrmCapture, ReachesTheMetrics) {
  NEEDS_CAPTURES();
  const CaptureCase& expected = GetParam();
  const std::string text = Capture(absl::StrCat("drm/fdinfo/", expected.file, ".txt"));
  SetProcess(100, "app");
  SetDescriptor(100, 5, text);
  Sample();
  SetDescriptor(100, 5, absl::StrReplaceAll(text, expected.changes));
  Sample();
  EXPECT_NEAR(Value(absl::StrCat("engine_busy_seconds_total{", expected.engine, "}")), 0.5, 1e-9);
  EXPECT_NEAR(
      Value(absl::StrCat("process_busy_seconds_total{", expected.engine, ",process='app'}")), 0.5,
      1e-9);
  const auto bytes = BytesByLocation(snapshot.processes.at(0).devices.at(0).memory);
  const auto at = [&](Location where) {
    return bytes.contains(where) ? std::optional(bytes.at(where)) : std::nullopt;
  };
  EXPECT_EQ(at(Location::kDevice), expected.device_bytes);
  EXPECT_EQ(at(Location::kSystem), expected.system_bytes);
}

constexpr char kGpuRender[] = "device='gpu0',engine='render'";
INSTANTIATE_TEST_SUITE_P(
    All, DrmCapture,
    ::testing::Values(
        CaptureCase{"i915-arc-dg2", kGpuRender, {{"371387589", "871387589"}}, 20324352, 278528},
        CaptureCase{"i915-no-memory-keys", kGpuRender, {{"9288864723", "9788864723"}}},
        CaptureCase{"i915-igpu", kGpuRender, {{"346249", "500346249"}}, {}, 6189056},
        CaptureCase{"xe-discrete",
                    kGpuRender,
                    {{"28257900", "38257900"}, {"7655183225", "7675183225"}},
                    24567808,
                    196608},
        CaptureCase{"xe-lunarlake-excerpt",
                    kGpuRender,
                    {{"534601666", "544601666"}, {"35989466732", "36009466732"}},
                    {},
                    386457600},
        CaptureCase{"amdgpu-legacy",
                    "device='gpu0',engine='gfx'",
                    {{"107322799", "607322799"}},
                    2117632,
                    8388608},
        CaptureCase{"amdxdna-idle-excerpt",
                    "device='npu0',engine='npu'",
                    {{"0 ns", "500000000 ns"}},
                    {},
                    0},
        CaptureCase{"panfrost",
                    "device='gpu0',engine='fragment'",
                    {{"1846584880", "2346584880"}},
                    {},
                    37371904},
        CaptureCase{"v3d", "device='gpu0',engine='bin'", {{"4916187", "504916187"}}, {}, 15532032}),
    [](const auto& test) {
      return absl::StrReplaceAll(test.param.file, {{"-", "_"}});
    });

TEST_F(DrmProbe, AddressThatWasGarbledOnceLeavesNoDeviceBehind) {
  SetDescriptor(100, 5, absl::StrReplaceAll(I915Client(1, 1), {{":02.0", ":07.0"}}));
  EXPECT_EQ(Sample().devices.size(), 2);
  SetDescriptor(100, 5, I915Client(1, 1));
  EXPECT_EQ(Sample().devices.size(), 1);
}

TEST_F(DrmProbe, HolderWithoutFiguresFollowsItsNodeToAnotherDevice) {
  SetDescriptor(100, 5, "pos:\t0\n", "/dev/accel/accel0");
  for (const std::string address : {"0000:00:0a.0", "0000:00:0b.0"}) {
    os.Set("/sys/class/accel/accel0/device/uevent", "DRIVER=intel_vpu\nPCI_SLOT_NAME=" + address);
    Sample(absl::Minutes(1));
  }
  EXPECT_EQ(Value("process_attached{device='npu1',process='app'}"), 1);
}

}  // namespace
}  // namespace accelstat
