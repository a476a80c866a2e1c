#include <cstring>

#include "platform/probes/intel/ioctls.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kUsed[] = "memory_used_bytes{device='gpu0',location='device'}";
constexpr char kTotal[] = "memory_total_bytes{device='gpu0',location='device'}";
constexpr char kEnergy[] = "energy_joules_total{device='gpu0'}";

template <typename T>
T* PointerTo(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): as the kernel does.
}

class IntelGpuTest : public Rig {
 protected:
  // Responds as the drivers do: with the length if given 0, or else with the reply in zeroed
  // memory.
  void AnswerQueries(const std::vector<MemoryRegion>& regions) {
    os.ioctl = [regions](uint32_t request, void* argument) {
      const auto answer = [&](auto& length, uint64_t address, size_t offset) {
        const size_t bytes = regions.size() * sizeof(MemoryRegion);
        if (length != 0) {
          auto* const reply = PointerTo<unsigned char>(address);
          EXPECT_THAT(std::vector(reply, reply + length), ::testing::Each(0));
          reply[0] = static_cast<unsigned char>(regions.size());
          std::memcpy(reply + offset, regions.data(), bytes);
        }
        length = static_cast<uint16_t>(offset + bytes);
      };
      if (request == kXeQueryRequest) {
        auto& query = *static_cast<XeQuery*>(argument);
        answer(query.length, query.data_address, kXeRegionsOffset);
      } else {
        auto& item = *PointerTo<I915QueryItem>(static_cast<I915Query*>(argument)->items_address);
        answer(item.length, item.data_address, kI915RegionsOffset);
      }
      return absl::OkStatus();
    };
  }

  void AddVramClient() {
    SetProcess(100, "app");
    SetDescriptor(100, 5, "drm-driver:\ti915\ndrm-client-id:\t1\ndrm-resident-local0:\t300\n");
  }

  void SetEnergy(const std::string& card, uint64_t joules) {
    os.Set(card + "/device/hwmon/hwmon1/name", "i915");
    os.Set(card + "/device/hwmon/hwmon1/energy1_input", joules * 1'000'000);
  }
};

TEST_F(IntelGpuTest, I915ReportsFreeVramPerTile) {
  AddCard(1, "i915", "0000:03:00.0");
  AnswerQueries({{0, 0, 0, 64'000, 64'000}, {1, 0, 0, 8000, 5000}, {1, 1, 0, 8000, 7000}});
  Sample();
  EXPECT_EQ(Value(kTotal), 16'000);
  EXPECT_EQ(Value(kUsed), 4000);
  EXPECT_EQ(Value("memory_info{device='gpu0',location='device',basis='measured'}"), 1);
  EXPECT_THAT(os.touched, Not(Contains("/dev/dri/card1")));
}

TEST_F(IntelGpuTest, XeReportsUsedVram) {
  AddCard(1, "xe", "0000:03:00.0");
  AnswerQueries({{0, 0, 0, 64'000, 100}, {1, 1, 0, 8000, 5000}});
  Sample();
  EXPECT_EQ(Value(kTotal), 8000);
  EXPECT_EQ(Value(kUsed), 5000);
}

TEST_F(IntelGpuTest, WithoutPerfmonUsedVramIsTheClientsSumAndNeverZero) {
  AddCard(1, "i915", "0000:03:00.0");
  AnswerQueries({{1, 0, 0, 8000, 8000}});
  Sample();
  EXPECT_EQ(Value(kTotal), 8000);
  EXPECT_FALSE(Has("memory_used"));
  EXPECT_THAT(Doctor("VRAM use", "gpu0"), ContainsRegex("^denied: .*CAP_PERFMON"));
  AddVramClient();
  Sample();
  EXPECT_EQ(Value(kUsed), 300);
  EXPECT_EQ(Value("memory_info{device='gpu0',location='device',basis='clients'}"), 1);
}

TEST_F(IntelGpuTest, CardWithAMonitorIsQueriedOnlyWhileAProcessHoldsIt) {
  const std::string card = AddCard(1, "i915", "0000:03:00.0");
  os.Set(card + "/card1-DP-1/status", "disconnected");
  os.Set(card + "/card1-DP-2/status", "connected");
  AnswerQueries({{1, 0, 0, 8000, 5000}});
  Sample();
  EXPECT_THAT(os.touched, Not(Contains("/dev/dri/renderD128")));
  EXPECT_THAT(Doctor("VRAM use", "gpu0"), ContainsRegex("^absent: .*blanked monitor"));

  AddVramClient();
  Sample(absl::Seconds(15));
  EXPECT_EQ(Value(kUsed), 3000);

  EndProcess(100);
  os.touched.clear();
  Sample(absl::Seconds(2));
  EXPECT_THAT(os.touched, Not(Contains("/dev/dri/renderD128")));
  EXPECT_EQ(Value(kTotal), 8000);
  EXPECT_NE(Value(kUsed), 3000);

  os.Set(card + "/card1-DP-2/status", "disconnected");
  Sample(absl::Seconds(2));
  EXPECT_EQ(Value(kUsed), 3000);
}

TEST_F(IntelGpuTest, LimitsThatNeedTheFirmwareAreReadEveryThirtySeconds) {
  const std::string card = AddCard(1, "xe", "0000:03:00.0");
  const std::string clock_limit = card + "/device/tile0/gt0/freq0/max_freq";
  const std::string power_limit = card + "/device/hwmon/hwmon1/power1_crit";
  os.Set(card + "/device/tile0/gt0/gtidle/idle_residency_ms", 0);
  os.Set(card + "/device/hwmon/hwmon1/name", "xe");
  os.Set(card + "/device/tile0/gt0/freq0/act_freq", 900);
  os.Set(clock_limit, 2000);
  os.Set(power_limit, 400'000'000);
  for (int second = 0; second < 30; ++second) Sample();
  EXPECT_THAT(os.touched, Contains(clock_limit).Times(1));
  EXPECT_THAT(os.touched, Contains(power_limit).Times(1));
  EXPECT_EQ(snapshot.devices.at(0).clocks.at(0).limit_hertz, 2e9);
  EXPECT_EQ(snapshot.devices.at(0).power_critical_watts, 400);

  os.Set(clock_limit, 1000);
  os.Set(power_limit, 300'000'000);
  Sample();
  EXPECT_EQ(snapshot.devices.at(0).clocks.at(0).limit_hertz, 1e9);
  EXPECT_EQ(snapshot.devices.at(0).power_critical_watts, 300);
}

TEST_F(IntelGpuTest, XesRequestedClockIsNotPolledWhileTheGtSleeps) {
  const std::string gt = AddCard(1, "xe", "0000:03:00.0") + "/device/tile0/gt0";
  const std::string folder = gt + "/freq0";
  os.Set(gt + "/gtidle/idle_residency_ms", 0);
  os.Set(folder + "/act_freq", 0);
  os.Set(folder + "/cur_freq", 400);
  for (int second = 0; second < 3; ++second) Sample();
  EXPECT_THAT(os.touched, Contains(folder + "/cur_freq").Times(1));
  os.Set(folder + "/cur_freq", 1500);
  os.Set(folder + "/act_freq", 1400);
  EXPECT_EQ(Sample().devices.at(0).clocks.at(0).requested_hertz, 1.5e9);
}

TEST_F(IntelGpuTest, OnlyAnIntegratedGpuIsSaidToHaveNoTemperatureSensor) {
  AddCard(1, "i915", "0000:00:02.0");
  SetEnergy(AddCard(2, "i915", "0000:03:00.0"), 1);
  Sample();
  EXPECT_THAT(Doctor("temperature", "gpu0"), StartsWith("absent: an integrated GPU has no"));
  EXPECT_THAT(Doctor("temperature", "gpu1"), Not(HasSubstr("integrated")));
}

TEST_F(IntelGpuTest, RefusedNodeNamesTheRenderGroup) {
  AddCard(1, "i915", "0000:03:00.0");
  AddVramClient();
  os.Deny("/dev/dri/renderD128");
  Sample();
  EXPECT_EQ(Value(kUsed), 300);
  EXPECT_FALSE(Has("memory_total"));
  EXPECT_THAT(Doctor("VRAM use", "gpu0"), ContainsRegex("^denied: .*usermod -aG render"));
}

TEST_F(IntelGpuTest, AnotherDevicesNodeOrAGarbledReplyGivesNoNumber) {
  AddCard(1, "i915", "0000:03:00.0");
  AnswerQueries({{1, 0, 0, 8000, 5000}});
  os.device_numbers["/dev/dri/renderD128"] = "226:129";
  Sample();
  EXPECT_FALSE(Has("memory_"));
  os.device_numbers["/dev/dri/renderD128"] = "226:128";
  AnswerQueries({{1, 0, 0, 8000, 9000}});
  Sample(absl::Seconds(2));
  EXPECT_FALSE(Has("memory_"));
  EXPECT_THAT(Doctor("VRAM use", "gpu0"), StartsWith("failing"));
}

TEST_F(IntelGpuTest, UncoreEnergyGoesToTheIntegratedGpuAloneAndNotToItsFunctions) {
  AddCard(1, "i915", "0000:00:02.0");
  os.links[AddCard(2, "i915", "0000:00:02.1") + "/device/physfn"] = "../0000:00:02.0";
  AddCard(3, "xe", "0000:03:00.0");
  os.Set("/sys/class/powercap/intel-rapl:0:1/name", "uncore");
  for (const int microjoules : {5'000'000, 12'000'000}) {
    os.Set("/sys/class/powercap/intel-rapl:0:1/energy_uj", microjoules);
    Sample();
  }
  EXPECT_EQ(snapshot.devices.size(), 3);
  EXPECT_DOUBLE_EQ(Value("power_watts{device='gpu0'}"), 7);
  EXPECT_FALSE(Has("energy_joules_total{device='gpu1'"));
  EXPECT_FALSE(Has("energy_joules_total{device='gpu2'"));
  EXPECT_THAT(Doctor("engine counters", "gpu1"), HasSubstr("SR-IOV"));
  EXPECT_THAT(os.touched, Not(Contains("/dev/dri/renderD128")));
}

TEST_F(IntelGpuTest, TilesEnergyIsNotAddedAndAnUnsetLimitIsAbsent) {
  const std::string card = AddCard(1, "i915", "0000:03:00.0");
  os.Set(card + "/device/hwmon/hwmon0/name", "i915_gt0");
  os.Set(card + "/device/hwmon/hwmon1/power1_max", 0);
  for (const uint64_t joules : {100, 140}) {
    os.Set(card + "/device/hwmon/hwmon0/energy1_input", joules * 500'000);
    SetEnergy(card, joules);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(kEnergy), 40);
  EXPECT_FALSE(Has("power_limit"));
}

TEST_F(IntelGpuTest, ThrottlingOfAnyGtShowsAndAnUnknownReasonIsOther) {
  const std::string card = AddCard(1, "i915", "0000:00:02.0");
  for (const char* gt : {"/gt/gt0", "/gt/gt1"}) os.Set(card + gt + "/throttle_reason_status", 1);
  os.Set(card + "/gt/gt0/throttle_reason_thermal", 1);
  os.Set(card + "/gt/gt1/throttle_reason_thermal", 0);
  Sample();
  EXPECT_EQ(Value("throttled{device='gpu0',reason='thermal'}"), 1);
  EXPECT_EQ(Value("throttled{device='gpu0',reason='other'}"), 1);
}

TEST_F(IntelGpuTest, CardThatIsUnpluggedAndComesBackRenumberedKeepsItsNameAndCounters) {
  const std::string card = AddCard(1, "i915", "0000:03:00.0");
  SetEnergy(card, 5000);
  Sample();
  SetEnergy(card, 5030);
  Sample();
  os.Remove("/sys/class/drm/");
  EXPECT_THAT(Sample().devices, ::testing::IsEmpty());

  SetEnergy(AddCard(1, "i915", "0000:01:00.0"), 9000);
  const std::string renumbered = AddCard(2, "i915", "0000:03:00.0");
  for (const uint64_t joules : {700, 710, 720}) {
    SetEnergy(renumbered, joules);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(kEnergy), 50);
  EXPECT_EQ(Value("energy_joules_total{device='gpu1'}"), 0);
}

TEST_F(IntelGpuTest, HiddenFoldersAreDeniedAndNotAbsent) {
  os.Deny(AddCard(1, "i915", "0000:00:02.0") + "/gt");
  os.Deny(AddCard(2, "xe", "0000:03:00.0") + "/device/tile0/gt0/gtidle");
  os.Set("/sys/class/drm/card2/device/tile0/gt0/freq0/act_freq", 0);
  os.links["/sys/class/powercap/intel-rapl:0:1"] = "../../devices/virtual/powercap/covered";
  Sample();
  EXPECT_THAT(Doctor("clocks", "gpu0"), StartsWith("denied"));
  EXPECT_THAT(Doctor("energy", "gpu0"), ContainsRegex("^denied: .*--rootfs"));
  EXPECT_THAT(Doctor("awake time", "gpu1"), StartsWith("denied"));
}

TEST_F(IntelGpuTest, OnlyTheGarbledSensorIsAbsent) {
  const std::string card = AddCard(1, "i915", "0000:03:00.0");
  SetEnergy(card, 5000);
  os.Set(card + "/device/hwmon/hwmon1/temp1_input", 4294967295);
  os.Set(card + "/gt/gt0/rps_act_freq_mhz", "fast");
  os.Set(card + "/gt/gt0/rps_RP0_freq_mhz", 2400);
  Sample();
  EXPECT_FALSE(Has("temperature_celsius"));
  EXPECT_FALSE(Has("frequency_hertz"));
  EXPECT_TRUE(Has("frequency_max_hertz"));
  EXPECT_TRUE(Has(kEnergy));
  EXPECT_THAT(Doctor("clocks", "gpu0"), ContainsRegex("^failing: .*rps_act_freq_mhz"));
}

}  // namespace
}  // namespace accelstat
