// The cases that need a fake clock or a failing read. tests/e2e/test_rockchip.py has the others.

#include "platform/probes/rockchip/load_files.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

constexpr char kRknpuLoad[] = "/sys/kernel/debug/rknpu/load";
constexpr char kRknpuRatio[] = "device_utilization_ratio{device='npu0'}";

class RockchipProbe : public Rig {
 protected:
  RockchipProbe() {
    os.links["/sys/bus/platform/drivers/RKNPU/fde40000.npu"] = "../../../../devices/fde40000.npu";
    os.Set("/sys/bus/platform/devices/fde40000.npu/power/runtime_status", "active");
    os.Set("/sys/class/devfreq/fde40000.npu/load", "100@600000000Hz");
    os.Set(kRknpuLoad, "NPU load: 99%");
    SetInterrupts(7);
  }

  void SetInterrupts(int count) {
    os.Set("/proc/interrupts", absl::StrCat(" 41: ", count, " GICv3 183 Level fde40000.npu"));
  }
};

TEST_F(RockchipProbe, LoadOfAHungJobIsAbsent) {
  for (int second = 0; second < 20; ++second) {
    SetInterrupts(second);
    Sample();
  }
  EXPECT_NEAR(Value(kRknpuRatio), 0.99, 1e-6);
  for (int second = 0; second < 11; ++second) Sample();
  EXPECT_FALSE(Has(kRknpuRatio));
  EXPECT_THAT(Doctor("busy time", "npu0"), HasSubstr("hung"));
}

TEST_F(RockchipProbe, LongJobAfterAnIdleSpellIsNotHung) {
  os.Set(kRknpuLoad, "NPU load: 0%");
  for (int second = 0; second < 20; ++second) Sample();
  os.Set(kRknpuLoad, "NPU load: 99%");
  Sample();
  EXPECT_NEAR(Value(kRknpuRatio), 0.99, 1e-6);
}

TEST_F(RockchipProbe, DeniedDebugfsGivesWayToProcfsAndNeverToDevfreq) {
  os.Deny(kRknpuLoad);
  Sample();
  Sample();
  EXPECT_FALSE(Has(kRknpuRatio));
  EXPECT_THAT(Doctor("busy time", "npu0"), AllOf(HasSubstr("denied"), HasSubstr("root")));

  os.Set("/proc/rknpu/load", "NPU load: 48%");
  Sample();
  Sample();
  EXPECT_NEAR(Value(kRknpuRatio), 0.48, 1e-6);
}

TEST(RockchipLoadFiles, CutOffNumberIsNoLoad) {
  EXPECT_THAT(rockchip::ParseNpuLoad("NPU load:  Core0: 50%, Core1: 8"),
              Optional(ElementsAre(0.5, std::nullopt)));
  EXPECT_THAT(rockchip::ParseNpuLoad("NPU load:Core0:50%"),
              Optional(ElementsAre(0.5, std::nullopt)));
  EXPECT_EQ(rockchip::ParseNpuLoad("NPU load: 4"), std::nullopt);
}

}  // namespace
}  // namespace accelstat
