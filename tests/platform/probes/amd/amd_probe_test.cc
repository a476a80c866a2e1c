// The cases that need a fake clock or a failing read. tests/e2e/test_amd*.py has the others.

#include <cerrno>

#include "platform/probes/amd/gpu_metrics.h"
#include "tests/support/rig.h"
#include "util/posix.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kAmdBusy[] = "engine_busy_seconds_total{device='gpu0',engine='gpu'}";
constexpr char kAmdLoad[] = "device_utilization_ratio{device='gpu0'}";

class AmdProbe : public Rig {
 protected:
  AmdProbe() {
    os.Set(card + "gpu_busy_percent", 0);
    os.Set(card + "hwmon/hwmon2/name", "amdgpu");
    os.Set(card + "hwmon/hwmon2/power1_average", 50'000'000);
    os.Set(card + "power/control", "auto");
    os.Set(card + "power/runtime_status", "active");
    SetProcess(100, "ollama");
  }

  void UseRocm(const std::string& gpu_id, uint64_t bytes) {
    SetDescriptor(100, 4, "", "/dev/kfd");
    os.Set("/sys/class/kfd/kfd/proc/100/vram_" + gpu_id, bytes);
  }

  const std::string card = AddCard(1, "amdgpu", "0000:03:00.0", "1002:744C") + "/device/";
};

TEST_F(AmdProbe, LoadAndPowerAreIntegrated) {
  os.Set(card + "gpu_busy_percent", 40);
  for (int second = 0; second <= 10; ++second) Sample();
  EXPECT_NEAR(Value(kAmdBusy), 0.4 * 10, 1e-6);
  EXPECT_NEAR(Value("energy_joules_total{device='gpu0'}"), 50 * 10, 1e-6);
}

TEST_F(AmdProbe, RefusalOfASleepingCardDoesNotAskForRoot) {
  for (const int error : {EPERM, EBUSY}) {
    os.faults[card + "gpu_busy_percent"] = ErrnoError(error, "read", "gpu_busy_percent");
    Sample();
    EXPECT_FALSE(Has(kAmdBusy));
    EXPECT_THAT(Doctor("busy time", "gpu0"), AllOf(HasSubstr("asleep"), Not(HasSubstr("root"))));
  }
}

TEST_F(AmdProbe, IdleCardIsLeftAloneForLongerThanItsAutosuspendDelay) {
  os.Set(card + "gpu_busy_percent", 1);
  int longest_pause = 0;
  for (int second = 0, pause = 0; second < 30; ++second) {
    os.touched.clear();
    Sample();
    pause = ::testing::Value(os.touched, Contains(card + "gpu_busy_percent")) ? 0 : pause + 1;
    longest_pause = std::max(longest_pause, pause);
  }
  EXPECT_GT(longest_pause, 5 * 1.25);
  EXPECT_EQ(Value("power_watts{device='gpu0'}"), 50);
}

TEST_F(AmdProbe, HighLoadAfterAWakeIsBelievedOnlyAfter15Seconds) {
  os.Set(card + "power/runtime_status", "suspended");
  Sample();
  os.Set(card + "power/runtime_status", "active");
  os.Set(card + "gpu_busy_percent", 100);
  UseRocm("7", 4096);
  for (int second = 0; second < 15; ++second) {
    Sample();
    EXPECT_FALSE(Has(kAmdLoad)) << second;
  }
  Sample();
  Sample();
  EXPECT_EQ(Value(kAmdLoad), 1);
  EXPECT_NEAR(Value(kAmdBusy), 1, 1e-6);
}

TEST_F(AmdProbe, RocmMemoryThatFdinfoAlsoListsCountsOnce) {
  const std::string memory =
      "process_memory_bytes{device='gpu0',location='device',process='ollama'}";
  UseRocm("7", uint64_t{10} * 1024);
  for (const int listed_kib : {0, 10, 12}) {
    SetDescriptor(100, 5,
                  absl::StrCat("drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-pdev:\t0000:03:00.0\n"
                               "drm-memory-vram:\t",
                               listed_kib, " KiB\n"));
    Sample();
    EXPECT_EQ(Value(memory), std::max(listed_kib, 10) * 1024);
  }
}

TEST(AmdThrottling, HotCpuCoresAreNoThrottlingOfTheGpu) {
  EXPECT_FALSE(amd::ThrottleReasons(uint64_t{1} << 33U, /*hotspot_is_hot=*/true).at("thermal"));
  EXPECT_TRUE(amd::ThrottleReasons(uint64_t{1} << 36U, /*hotspot_is_hot=*/true).at("thermal"));
}

TEST_F(AmdProbe, WithSeveralGpusAnUnreadableTopologyIsExplained) {
  AddCard(2, "amdgpu", "0000:04:00.0", "1002:744C");
  UseRocm("7", 4096);
  os.Set("/sys/class/kfd/kfd/topology/nodes/1/gpu_id", 7);
  os.Deny("/sys/class/kfd/kfd/topology/nodes/1/gpu_id");
  Sample();
  EXPECT_FALSE(Has("process_memory_bytes"));
  EXPECT_THAT(Doctor("ROCm processes"), AllOf(HasSubstr("denied"), HasSubstr("/dev/kfd")));
}

}  // namespace
}  // namespace accelstat
