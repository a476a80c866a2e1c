#include "tests/support/captures.h"

#include "absl/strings/str_split.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

class IntelCapture : public Rig {
 protected:
  void SetUp() override { NEEDS_CAPTURES(); }

  void Load(const std::string& name) {
    const std::string text = Capture("drm/sysfs/" + name + ".txt");
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      const size_t colon = line.find(':');
      absl::StrAppend(&os.files[absl::StrCat("/sys/class/drm/", line.substr(0, colon))],
                      line.substr(colon + 1), "\n");
    }
    ASSERT_EQ(Sample().devices.size(), 1);
  }

  // Counters start at 0, so what the kernel had counted shows only in the probe's readings.
  const DeviceReading& Raw() const { return results.at(1).readings->devices.at(0); }
  static double Amount(const Count& count) {
    return static_cast<double>(count.raw) * count.rule.unit;
  }

  std::string Identity() const {
    const Device& device = snapshot.devices.at(0);
    return absl::StrCat(device.model, ", ", device.driver, ", ", device.bus_id);
  }
  double Megahertz(const std::string& kind, const std::string& gt) const {
    return Value("frequency_" + kind + "hertz{device='gpu0',clock='" + gt + "'}") / 1e6;
  }
  void ExpectNotThrottled() const {
    EXPECT_THAT(snapshot.devices.at(0).throttled, ::testing::SizeIs(9));
    EXPECT_THAT(snapshot.devices.at(0).throttled,
                ::testing::Each(::testing::Pair(::testing::_, false)));
  }
};

TEST_F(IntelCapture, ArcA380) {
  Load("i915-arc-a380");
  EXPECT_EQ(Identity(), "Arc A380, i915, 0000:0b:00.0");
  EXPECT_DOUBLE_EQ(Amount(Raw().energy.at(0)), 25637.161804);
  EXPECT_DOUBLE_EQ(Amount(Raw().awake.at("")), 6.534);
  EXPECT_EQ(Value("fan_rpm{device='gpu0',sensor='fan1'}"), 0);
  EXPECT_EQ(Value("power_limit_watts{device='gpu0'}"), 55);
  EXPECT_EQ(Value("temperature_celsius{device='gpu0',sensor='temp1'}"), 55);
  EXPECT_EQ(Megahertz("", "gt0"), 600);
  EXPECT_EQ(Megahertz("max_", "gt0"), 2450);
  ExpectNotThrottled();

  // A derived second sample: 30 J more, and 0.75 s more of idle time.
  os.Set("/sys/class/drm/card1/device/hwmon/hwmon1/energy1_input", 25667161804);
  os.Set("/sys/class/drm/card1/gt/gt0/rc6_residency_ms", 7284);
  Sample();
  EXPECT_DOUBLE_EQ(Value("power_watts{device='gpu0'}"), 30);
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='gpu0'}"), 0.25);
}

TEST_F(IntelCapture, CometLake) {
  Load("i915-cometlake");
  EXPECT_EQ(Identity(), "8086:9b41, i915, 0000:00:02.0");
  EXPECT_EQ(Megahertz("", "gt0"), 300);
  EXPECT_EQ(Megahertz("max_", "gt0"), 1150);
  for (const char* absent : {"energy", "temperature", "fan", "awake", "throttled", "memory"}) {
    EXPECT_FALSE(Has(absent)) << absent;
  }
}

TEST_F(IntelCapture, ArcB580) {
  Load("xe-arc-b580");
  EXPECT_EQ(Identity(), "Arc B580, xe, 0000:0b:00.0");
  ASSERT_EQ(Raw().energy.size(), 1);
  EXPECT_DOUBLE_EQ(Amount(Raw().energy[0]), 29523.753173);
  EXPECT_DOUBLE_EQ(Amount(Raw().awake.at("gt0")), 848.095);
  EXPECT_DOUBLE_EQ(Amount(Raw().awake.at("gt1")), 1277.960);
  EXPECT_EQ(snapshot.devices[0].fans_rpm, (Gauges{{"fan1", 0}, {"fan2", 418}, {"fan3", 0}}));
  EXPECT_EQ(snapshot.devices[0].temperatures_celsius, (Gauges{{"pkg", 46}, {"vram", 48}}));
  EXPECT_EQ(Value("power_critical_watts{device='gpu0'}"), 380);
  EXPECT_FALSE(Has("power_limit_watts"));
  EXPECT_EQ(Megahertz("", "gt0"), 400);
  EXPECT_EQ(Megahertz("requested_", "gt0"), 400);
  EXPECT_EQ(Megahertz("max_", "gt0"), 2850);
  EXPECT_EQ(Megahertz("", "gt1"), 0);
  EXPECT_EQ(Megahertz("requested_", "gt1"), 1200);
  EXPECT_EQ(Megahertz("max_", "gt1"), 1500);
  EXPECT_EQ(snapshot.devices[0].engines.size(), 5);
  ExpectNotThrottled();
}

TEST_F(IntelCapture, TigerLake) {
  Load("xe-tigerlake");
  EXPECT_EQ(Identity(), "8086:9a49, xe, 0000:00:02.0");
  EXPECT_DOUBLE_EQ(Amount(Raw().awake.at("")), 5708.894);
  EXPECT_EQ(Megahertz("", "gt0"), 0);
  EXPECT_EQ(Megahertz("requested_", "gt0"), 1100);
  EXPECT_EQ(Megahertz("max_", "gt0"), 1300);
  EXPECT_FALSE(Has("energy"));
  ExpectNotThrottled();
}

}  // namespace
}  // namespace accelstat
