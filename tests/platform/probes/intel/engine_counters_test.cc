#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

std::string Busy(const std::string& engine) {
  return "engine_busy_seconds_total{device='gpu0',engine='" + engine + "'}";
}

class EnginePmu : public Rig {
 protected:
  void AddI915Pmu(const std::string& name, uint32_t type) {
    const std::string folder = "/sys/bus/event_source/devices/" + name;
    os.Set(folder + "/type", type);
    os.Set(folder + "/cpumask", "3-4");
    for (const auto& [event, config] : {std::pair("rcs0-busy", 0),
                                        {"vcs0-busy", 0x2000},
                                        {"vcs1-busy", 0x2010},
                                        {"ccs0-busy", 0x4000}}) {
      os.Set(folder + "/events/" + event, absl::StrCat("config=0x", absl::Hex(config)));
      os.Set(folder + "/events/" + event + ".unit", "ns");
      os.perf_counts[{type, config}] = 0;
    }
  }

  void AddXePmu() {
    const std::string card = AddCard(1, "xe", "0000:03:00.0");
    os.Set(card + "/device/tile0/gt0/freq0/act_freq", 0);
    os.Set(card + "/device/tile0/gt1/freq0/act_freq", 0);
    const std::string folder = "/sys/bus/event_source/devices/xe_0000_03_00.0";
    os.Set(folder + "/type", 30);
    os.Set(folder + "/events/engine-active-ticks", "event=0x02");
    os.Set(folder + "/events/engine-total-ticks", "event=0x03");
    os.Set(folder + "/format/event", "config:0-11");
    os.Set(folder + "/format/engine_instance", "config:12-19");
    os.Set(folder + "/format/engine_class", "config:20-27");
    os.Set(folder + "/format/gt", "config:60-63");
  }

  void SetXeEngine(uint64_t gt, uint64_t number, uint64_t instance, uint64_t active,
                   uint64_t total) {
    const uint64_t engine = gt << 60U | number << 20U | instance << 12U;
    os.perf_counts[{30, engine | 2U}] = active;
    os.perf_counts[{30, engine | 3U}] = total;
  }
};

TEST_F(EnginePmu, ClassIsTheMeanOfItsEnginesAndOverridesTheClients) {
  AddCard(1, "i915", "0000:00:02.0");
  AddI915Pmu("i915", 20);
  SetProcess(100, "app");
  SetDescriptor(100, 5, I915Client(1, 0));
  Sample();
  SetDescriptor(100, 5, I915Client(1, 0.125));
  os.perf_counts[{20, 0}] = 250'000'000;
  os.perf_counts[{20, 0x2010}] = 1'000'000'000;
  EXPECT_EQ(Sample().devices.size(), 1);
  EXPECT_DOUBLE_EQ(Value(Busy("render")), 0.25);
  EXPECT_DOUBLE_EQ(Value(Busy("video")), 0.5);
  EXPECT_EQ(Value(Busy("compute")), 0);
  EXPECT_EQ(Value("engine_info{device='gpu0',engine='render',basis='measured'}"), 1);
  EXPECT_DOUBLE_EQ(Value("process_busy_seconds_total{device='gpu0',engine='render',process='app'}"),
                   0.125);
  EXPECT_EQ(os.perf_cpu, 3);
}

TEST_F(EnginePmu, DenialFallsBackToTheClientsAndGivesAdvice) {
  AddCard(1, "i915", "0000:00:02.0");
  AddI915Pmu("i915", 20);
  os.Deny("perf");
  os.Set("/proc/sys/kernel/perf_event_paranoid", 4);
  SetProcess(100, "app");
  SetDescriptor(100, 5, I915Client(1, 0));
  Sample();
  EXPECT_EQ(Value("engine_info{device='gpu0',engine='render',basis='clients'}"), 1);
  EXPECT_THAT(Doctor("engine counters", "gpu0"),
              ContainsRegex("^denied: .*paranoid is 4.*Ubuntu.*sysctl"));

  os.Set("/proc/sys/kernel/perf_event_paranoid", 2);
  Sample(absl::Seconds(10));
  EXPECT_THAT(Doctor("engine counters", "gpu0"),
              ::testing::AllOf(HasSubstr("setcap"), Not(HasSubstr("sysctl"))));
  os.Set("/proc/self/uid_map", "         0     100000      65536");
  Sample(absl::Seconds(10));
  EXPECT_THAT(Doctor("engine counters", "gpu0"), HasSubstr("LXC"));
}

TEST_F(EnginePmu, DenialNamesSeccompOnlyIfAFilterIsSetAndTheCapabilityIsHeld) {
  AddCard(1, "i915", "0000:00:02.0");
  AddI915Pmu("i915", 20);
  os.Deny("perf");
  const auto advice = [&](const char* capabilities, int seccomp_mode, int paranoid) {
    os.Set("/proc/self/status", absl::StrCat("CapEff:\t", capabilities, "\nSeccomp:\t",
                                             seccomp_mode, "\nSeccomp_filters:\t1"));
    os.Set("/proc/sys/kernel/perf_event_paranoid", paranoid);
    Sample(absl::Seconds(10));
    return Doctor("engine counters", "gpu0");
  };
  constexpr char kPerfmon[] = "0000004000080004";  // With the chart's other two capabilities.
  constexpr char kSysAdmin[] = "0000000000200000";
  constexpr char kNeither[] = "0000000000080004";
  const auto only_seccomp = ::testing::AllOf(
      ContainsRegex("likely cause is a seccomp.*CRI-O.*seccompProfile"), Not(HasSubstr("sysctl")));
  EXPECT_THAT(advice(kPerfmon, 2, 2), only_seccomp);
  EXPECT_THAT(advice(kSysAdmin, 2, 4), only_seccomp);
  EXPECT_THAT(advice(kPerfmon, 2, 4), ContainsRegex("sysctl.*second cause may be a seccomp"));
  EXPECT_THAT(advice(kPerfmon, 0, 2), Not(HasSubstr("seccomp")));
  EXPECT_THAT(advice(kNeither, 2, 2),
              ::testing::AllOf(HasSubstr("add PERFMON"), Not(HasSubstr("seccomp"))));
}

TEST_F(EnginePmu, CountersContinueAfterARebind) {
  AddCard(1, "i915", "0000:03:00.0");
  AddI915Pmu("i915_0000_03_00.0", 20);
  Sample();
  os.perf_counts[{20, 0}] = 500'000'000;
  Sample();
  AddI915Pmu("i915_0000_03_00.0", 21);
  Sample();
  os.perf_counts[{21, 0}] = 250'000'000;
  Sample();
  EXPECT_DOUBLE_EQ(Value(Busy("render")), 0.75);
}

TEST_F(EnginePmu, JumpAfterAResetOfTheGpuIsNotWork) {
  AddCard(1, "i915", "0000:00:02.0");
  AddI915Pmu("i915", 20);
  Sample();
  Sample(absl::Hours(1));
  for (const uint64_t millis : {200'000, 200'500}) {
    os.perf_counts[{20, 0}] = millis * 1'000'000;
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(Busy("render")), 0.5);
}

TEST_F(EnginePmu, XePmuIsOpenedOnlyOnRequest) {
  AddXePmu();
  Sample();
  EXPECT_THAT(os.touched, Not(Contains("perf")));
  EXPECT_THAT(Doctor("engine counters", "gpu0"), HasSubstr("--intrusive=xe_pmu"));
}

TEST_F(EnginePmu, XeGivesActiveTicksOverAllTicks) {
  options.intrusive = {"xe_pmu"};
  AddXePmu();
  for (const uint64_t second : {0, 1}) {
    SetXeEngine(0, 4, 0, 750 * second, 1000 * second);
    SetXeEngine(1, 2, 0, 500 * second, 1000 * second);
    SetXeEngine(1, 2, 1, 0, 1000 * second);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(Busy("compute")), 0.75);
  EXPECT_DOUBLE_EQ(Value(Busy("video")), 0.25);
}

}  // namespace
}  // namespace accelstat
