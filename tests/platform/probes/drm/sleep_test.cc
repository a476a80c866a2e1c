#include <regex>

#include "absl/strings/str_format.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

constexpr char kCompute[] = "engine_busy_seconds_total{device='gpu0',engine='compute'}";
constexpr char kAwake[] = "awake_seconds_total{device='gpu0'}";

// Simulates the kernel's runtime PM on a discrete GPU: a waking read resumes the GPU, and it
// suspends after its autosuspend delay plus the timer's 25 % slack.
class Sleep : public Rig, public ::testing::WithParamInterface<std::string> {
 protected:
  Sleep() {
    os.Set(card + "/device/power/autosuspend_delay_ms", xe ? 1000 : 10'000);
    os.Set(card + "/device/hwmon/hwmon3/name", GetParam());
    os.Set(card + "/device/hwmon/hwmon3/temp1_input", 50'000);
    os.Set(xe ? gt + "/engines/ccs/job_timeout_ms" : card + "/engine/ccs0/name", 1);
    os.Set(gt + (xe ? "/freq0/act_freq" : "/rps_act_freq_mhz"), 600);
    os.Set(gt + (xe ? "/freq0/throttle/reason_pl1" : "/throttle_reason_pl1"), 1);
    SetProcess(100, "app");
  }

  // Simulates one second with the client at `load`, and an invisible process at `hidden_load`.
  void Step(double load = 0, double hidden_load = 0) {
    if (load + hidden_load > 0) idle_for = 0;
    const bool asleep = ++idle_for > (xe ? 2 : 13);
    busy_ += load;
    active_ += asleep ? 0 : 1;
    idle_ += asleep ? 0 : 1 - load - hidden_load;
    os.Set(card + "/device/power/runtime_status", asleep ? "suspended" : "active");
    os.Set(card + "/device/power/runtime_active_time", active_ * 1000);
    os.Set(gt + (xe ? "/gtidle/idle_residency_ms" : "/rc6_residency_ms"),
           static_cast<int>(idle_ * 1000));
    os.Set(card + "/device/hwmon/hwmon3/energy1_input", active_ * 10'000'000);
    SetDescriptor(100, 5,
                  absl::StrFormat("drm-driver:\t%s\ndrm-client-id:\t1\ndrm-pdev:\t0000:03:00.0\n",
                                  GetParam()) +
                      (xe ? absl::StrFormat("drm-cycles-ccs:\t%.0f\ndrm-total-cycles-ccs:\t%d\n",
                                            busy_ * 1000, active_ * 1000)
                          : absl::StrFormat("drm-engine-compute:\t%.0f ns\n", busy_ * 1e9)));
    os.touched.clear();
    if (steps_++ % gap == 0) {
      Sample();
    } else {
      Skip();
    }
    const std::regex waking(
        absl::StrCat("residency_ms|reason_|hwmon3/|^/dev/", xe ? "|_freq|fdinfo/" : ""));
    for (const std::string& path : os.touched) {
      if (!std::regex_search(path, waking)) continue;
      EXPECT_FALSE(asleep) << path << " woke the GPU";
      idle_for = 0;
    }
  }

  bool Asleep() { return os.files[card + "/device/power/runtime_status"] == "suspended\n"; }

  void IdleUntilAsleep() {
    for (int second = 0; second < 20 && !Asleep(); ++second) Step();
    ASSERT_TRUE(Asleep());
  }

  const bool xe = GetParam() == "xe";
  const std::string card = AddCard(1, GetParam(), "0000:03:00.0");
  const std::string gt = card + (xe ? "/device/tile0/gt0" : "/gt/gt0");
  int idle_for = 0;
  int gap = 1;  // Steps from one sample to the next.

 private:
  int steps_ = 0;
  double busy_ = 40;
  double idle_ = 60;
  int64_t active_ = 100;
};

TEST_P(Sleep, GpuThatSleepsFromTheStartIsLeftAloneAndReadsAsIdle) {
  idle_for = 1000;
  for (int second = 0; second < 40; ++second) Step();
  EXPECT_TRUE(Asleep());
  EXPECT_EQ(Value(kCompute), 0);
  EXPECT_EQ(Value(kAwake), 0);
  EXPECT_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0);
  EXPECT_EQ(Value("process_attached{device='gpu0',process='app'}"), 1);

  Step(0.5);
  Step(0.5);
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.5);
  EXPECT_LE(Value(kCompute), 1);
}

TEST_P(Sleep, IdleGpuFallsAsleepAndItsSeriesStay) {
  for (int second = 0; second < 5; ++second) Step(0.5);
  IdleUntilAsleep();
  const double joules = Value("energy_joules_total{device='gpu0'}");
  for (int second = 0; second < 400; ++second) Step();
  EXPECT_DOUBLE_EQ(Value(kCompute), 2);
  EXPECT_DOUBLE_EQ(Value(kAwake), 2);
  EXPECT_EQ(Value("energy_joules_total{device='gpu0'}"), joules);
  EXPECT_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0);
  EXPECT_EQ(Value("frequency_hertz{device='gpu0',clock='gt0'}"), 0);
  EXPECT_EQ(Value("throttled{device='gpu0',reason='pl1'}"), 0);
  EXPECT_FALSE(Has("temperature_celsius"));
  EXPECT_FALSE(Has("power_watts"));

  Step(0.5);
  Step(0.5);
  EXPECT_DOUBLE_EQ(Value(kCompute), 3);
  EXPECT_DOUBLE_EQ(Value(kAwake), 2 + 1 + 0.5);  // All of the second in which it woke.
  EXPECT_DOUBLE_EQ(Value("power_watts{device='gpu0'}"), 10);
}

TEST_P(Sleep, BurstsBetweenSamplesAreCountedAndTheGpuStillSleeps) {
  gap = 20;
  idle_for = 1000;
  Step();
  for (int burst = 1; burst <= 3; ++burst) {
    Step();
    Step(0, 0.5);  // The GPU wakes, and the client gets a baseline.
    for (int second = 0; second < 4; ++second) Step(0.5);
    for (int second = 0; second < 34; ++second) Step();
    EXPECT_TRUE(Asleep());
    EXPECT_DOUBLE_EQ(Value(kCompute), 2 * burst);
    EXPECT_GE(Value(kAwake), 2.5 * burst);
    EXPECT_GE(Value("energy_joules_total{device='gpu0'}"), 40 * burst);
  }
}

TEST_P(Sleep, EndOfALongJobIsReadBeforeTheGpuSuspends) {
  gap = 20;
  for (int second = 0; second < 104; ++second) Step(0.5);
  for (int second = 0; second < 37; ++second) Step();
  EXPECT_TRUE(Asleep());
  EXPECT_DOUBLE_EQ(Value(kAwake), 0.5 * 103);
  EXPECT_GE(Value("energy_joules_total{device='gpu0'}"), 10 * 103);
}

TEST_P(Sleep, WorkBetweenSamplesIsReadAfterTheGpuGoesIdle) {
  gap = 10;
  Step();
  for (int second = 0; second < 5; ++second) Step(0.5);
  for (int second = 0; second < 5; ++second) {
    idle_for = 0;  // A display keeps the GPU awake.
    Step();
  }
  EXPECT_DOUBLE_EQ(Value(kAwake), 2.5);
}

TEST_P(Sleep, WorkThatStartsWhileReadsArePausedIsNotLost) {
  for (int second = 0; second < 4; ++second) Step();
  for (int second = 0; second < 8; ++second) Step(0.25);
  EXPECT_DOUBLE_EQ(Value(kCompute), 2);
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='gpu0'}"), 0.25);
}

TEST_P(Sleep, GpuThatOthersKeepBusyIsReadEverySample) {
  for (int second = 0; second < 30; ++second) {
    Step(0, 0.5);
    ASSERT_DOUBLE_EQ(Value(kAwake), second * 0.5);
  }
}

TEST_P(Sleep, SleepBetweenTwoSamplesIsNeitherBusyNorAwake) {
  Step(0.5);
  Step(0.5);
  os.now += absl::Seconds(9);
  os.Set(card + "/device/power/runtime_suspended_time", 9000);
  Step(0.5);
  EXPECT_DOUBLE_EQ(Value(kCompute), 1);
  EXPECT_DOUBLE_EQ(Value(kAwake), 0.5 + 1);
}

TEST_P(Sleep, ClientOfAnotherGpuWithThisGpusNodeNameIsRead) {
  AddCard(2, "i915", "0000:00:02.0");
  os.device_numbers["/proc/200/fd/5"] = "226:129";
  os.links["/sys/dev/char/226:129"] = "../../devices/pci0000:00/0000:00:02.0/drm/renderD129";
  os.Set(card + "/device/power/runtime_status", "suspended");
  SetProcess(200, "guest");
  for (const double seconds : {0.0, 0.5}) {
    SetDescriptor(200, 5, I915Client(2, seconds), "/dev/dri/renderD128");
    Sample();
  }
  EXPECT_EQ(Value("process_busy_seconds_total{device='gpu0',engine='render',process='guest'}"),
            0.5);
}

INSTANTIATE_TEST_SUITE_P(Drivers, Sleep, ::testing::Values("i915", "xe"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace accelstat
