#include <cstring>

#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;

constexpr char kBusy[] = "engine_busy_seconds_total{device='npu0',engine='npu'}";
constexpr char kClock[] = "frequency_hertz{device='npu0',clock='npu'}";
constexpr char kTelemetry[] = "/sys/class/intel_pmt/telem2/telem";

class Npu : public Rig {
 protected:
  Npu() {
    os.Set(folder + "uevent", "DRIVER=intel_vpu\nPCI_ID=8086:7D1D\nPCI_SLOT_NAME=0000:00:0b.0");
  }

  void SetWord(size_t offset, uint64_t word) {
    os.files[kTelemetry].resize(4096);
    std::memcpy(&os.files[kTelemetry][offset], &word, sizeof(word));
  }

  const std::string folder = "/sys/class/accel/accel0/device/";
};

TEST_F(Npu, GivesBusyTimeMemoryAndClockInTheirUnits) {
  os.Set(folder + "npu_memory_utilization", 851'443'712);
  os.Set(folder + "npu_current_frequency_mhz", 950);
  os.Set(folder + "npu_max_frequency_mhz", 1900);
  for (const int micros : {9'000'000, 9'250'000}) {
    os.Set(folder + "npu_busy_time_us", micros);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='npu0'}"), 0.25);
  EXPECT_EQ(Value("memory_used_bytes{device='npu0',location='system'}"), 851'443'712);
  EXPECT_EQ(Value(kClock), 950e6);
  EXPECT_EQ(Value("frequency_max_hertz{device='npu0',clock='npu'}"), 1900e6);
  EXPECT_THAT(os.touched, ::testing::Not(::testing::Contains("/dev/accel/accel0")));
}

TEST_F(Npu, BusyFileIsReadOnceASecondWhateverTheInterval) {
  options.interval = absl::Milliseconds(100);
  for (int tenth = 0; tenth <= 50; ++tenth) {
    os.Set(folder + "npu_busy_time_us", tenth * 50'000);
    Sample(options.interval);
  }
  EXPECT_EQ(std::count(os.touched.begin(), os.touched.end(), folder + "npu_busy_time_us"), 6);
  EXPECT_DOUBLE_EQ(Value(kBusy), 2.5);
}

TEST_F(Npu, BusyTimeCarriesOnAfterTheDriverIsReloaded) {
  for (const int millis : {90'000, 90'500, 250, 750}) {
    os.Set(folder + "npu_busy_time_us", millis * 1000);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(kBusy), 1.25);
}

TEST_F(Npu, OldKernelGivesAwakeTimeAndHoldersButNoBusyTime) {
  SetProcess(100, "app");
  SetDescriptor(100, 5, "pos:\t0\n", "/dev/accel/accel0");
  for (const int millis : {4000, 4500}) {
    os.Set(folder + "power/runtime_active_time", millis);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value("awake_seconds_total{device='npu0'}"), 0.5);
  EXPECT_EQ(Value("process_attached{device='npu0',process='app'}"), 1);
  EXPECT_FALSE(Has("engine_"));
  EXPECT_FALSE(Has("device_utilization"));
  EXPECT_THAT(Doctor("busy time", "npu0"), ContainsRegex("^absent: .*too old"));
}

TEST_F(Npu, MeteorLakesTelemetryGivesEnergyAcrossAWrapTemperatureAndClock) {
  os.Set("/sys/class/intel_pmt/telem1/guid", "0x1e2f8201");
  os.Set("/sys/class/intel_pmt/telem2/guid", "0x130670b2");
  SetWord(0x98, 0xaaaa'34bb'bbbb'bbbb);
  SetWord(0x68, 0xff00 + 42);  // Two thirds of 42 steps of 50 MHz.
  SetWord(0x628, 0x1234'ffff'c000);
  Sample();
  SetWord(0x628, 0x5678'0000'8000);
  Sample();
  EXPECT_DOUBLE_EQ(Value("power_watts{device='npu0'}"), 3);
  EXPECT_EQ(Value("temperature_celsius{device='npu0',sensor='npu'}"), 0x34);
  EXPECT_DOUBLE_EQ(Value(kClock), 1400e6);
  os.Set(folder + "power/runtime_status", "suspended");
  Sample();
  EXPECT_EQ(Value(kClock), 0);
}

TEST_F(Npu, WildcatLakeCountsAHundredTimesAsMuch) {
  os.Set("/sys/class/intel_pmt/telem2/guid", "0x308d000");
  for (const uint64_t count : {0, 1024}) {
    SetWord(0x670, count);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value("energy_joules_total{device='npu0'}"), 6.25);
  EXPECT_FALSE(Has("temperature"));
}

TEST_F(Npu, TelemetryThatIsUnknownRefusedOrShortGivesNothing) {
  const auto doctor = [&] {
    Sample(absl::Minutes(1));
    EXPECT_FALSE(Has("energy"));
    return Doctor("NPU sensors", "npu0");
  };
  os.Set("/sys/class/intel_pmt/telem2/guid", "0x4000000");
  SetWord(0x628, 1);
  EXPECT_THAT(doctor(), ContainsRegex("^absent: .*0x4000000"));
  os.Set("/sys/class/intel_pmt/telem2/guid", "0x130670b2");
  os.files[kTelemetry].resize(0x62a);
  EXPECT_THAT(doctor(), ContainsRegex("^failing: .*too short"));
  os.Deny(kTelemetry);
  EXPECT_THAT(doctor(), ContainsRegex("^denied: .*sudo"));
}

}  // namespace
}  // namespace accelstat
