#include "tests/support/captures.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;
using ::testing::StartsWith;

class HostProbe : public Rig {
 protected:
  HostProbe() {
    os.Set("/proc/stat", "cpu  0 0 0 0\ncpu0 100 0 50 850\ncpu1 100 0 50 850");
    os.Set("/proc/meminfo", "MemTotal: 8 kB\nMemAvailable: 5 kB\nSwapTotal: 4 kB\nSwapFree: 3 kB");
  }

  void SetZone(const std::string& zone, const std::string& name, uint64_t joules) {
    const std::string folder = "/sys/class/powercap/" + zone;
    os.Set(folder + "/name", name);
    os.Set(folder + "/max_energy_range_uj", 262'000'000'000 - 1);
    os.Set(folder + "/energy_uj", joules * 1'000'000);
  }

  void AddController(const std::string& name, uint32_t type) {
    const std::string folder = "/sys/bus/event_source/devices/" + name;
    os.Set(folder + "/type", type);
    os.Set(folder + "/cpumask", "2");
    os.Set(folder + "/format/event", "config:0-7");
    os.Set(folder + "/format/umask", "config:8-15");
    os.Set(folder + "/events/data_read", "event=0xff,umask=0x20");
    os.Set(folder + "/events/data_write", "event=0xff,umask=0x30");
    os.perf_counts[{type, 0x20ff}] = os.perf_counts[{type, 0x30ff}] = 0;
  }
};

TEST_F(HostProbe, GivesCpuTimeMemoryAndPressure) {
  os.Set("/proc/pressure/io", "some avg10=0.00 total=2500000");
  Sample();
  os.Set("/proc/stat", "cpu  0 0 0 0\ncpu0 150 0 50 900\ncpu1 100 0 50 950");
  EXPECT_EQ(Sample().host->cpu_busy_ratio, 0.25);
  EXPECT_EQ(Value("host_cpu_seconds_total{mode='user'}"), 2.5);
  EXPECT_EQ(Value("host_cpus"), 2);
  EXPECT_EQ(Value("host_memory_available_bytes"), 5 * 1024);
  EXPECT_EQ(Value("host_swap_used_bytes"), 1024);
  EXPECT_EQ(Value("host_pressure_seconds_total{resource='io'}"), 2.5);
}

TEST_F(HostProbe, CpuThatGoesOfflineMakesNoJump) {
  NEEDS_CAPTURES();
  const auto total = [&] {
    double seconds = 0;
    for (const auto& [mode, more] : snapshot.host->cpu_seconds) seconds += more;
    return seconds;
  };
  os.files["/proc/stat"] = Capture("host/stat-hotplug-before.txt");
  Sample();
  const double before = total();
  os.files["/proc/stat"] = Capture("host/stat-hotplug-after.txt");
  Sample(absl::Seconds(77));
  EXPECT_NEAR(total() - before, 228.90, 1e-6);
  EXPECT_NEAR(*snapshot.host->cpu_busy_ratio, 11.0 / 22890, 1e-9);
  EXPECT_EQ(Value("host_cpus"), 3);
}

TEST_F(HostProbe, ClustersAreCpusWithTheSameMaximumFrequency) {
  for (const int cpu : {0, 1, 2}) {
    const std::string folder = absl::StrCat("/sys/devices/system/cpu/cpufreq/policy", cpu);
    os.Set(folder + "/related_cpus", cpu);
    os.Set(folder + "/cpuinfo_max_freq", cpu < 2 ? 4'800'000 : 2'500'000);
    os.Set(folder + "/scaling_cur_freq", (cpu + 1) * 1'000'000);
  }
  Sample();
  EXPECT_EQ(Value("host_cpu_frequency_hertz{cpu_cluster='0-1'}"), 1.5e9);
  EXPECT_EQ(Value("host_cpu_frequency_hertz{cpu_cluster='2'}"), 3e9);
}

TEST_F(HostProbe, TemperatureComesFromAThermalZoneWithoutHwmon) {
  os.Set("/sys/class/thermal/thermal_zone0/type", "cpu-thermal");
  os.Set("/sys/class/thermal/thermal_zone0/temp", 48500);
  os.Set("/sys/class/thermal/thermal_zone1/type", "battery");
  os.Set("/sys/class/thermal/thermal_zone1/temp", 30000);
  EXPECT_THAT(Sample().host->temperatures_celsius,
              ::testing::ElementsAre(std::pair("cpu-thermal", 48.5)));
}

TEST_F(HostProbe, PackagesAreAddedOnceEachAcrossAWrap) {
  SetZone("intel-rapl:0", "package-0", 261'990);
  SetZone("intel-rapl-mmio:0", "package-0", 261'990);
  SetZone("intel-rapl:1", "package-1", 100);
  Sample();
  SetZone("intel-rapl:0", "package-0", 20);
  SetZone("intel-rapl-mmio:0", "package-0", 20);
  SetZone("intel-rapl:1", "package-1", 105);
  Sample();
  EXPECT_DOUBLE_EQ(Value("host_package_energy_joules_total"), 35);
}

TEST_F(HostProbe, DeniedIsNotAbsent) {
  SetZone("intel-rapl:0", "package-0", 1);
  os.Deny("/sys/class/powercap/intel-rapl:0/energy_uj");
  os.Deny("/sys/class/hwmon");
  Sample();
  EXPECT_FALSE(Has("host_package_energy"));
  EXPECT_THAT(Doctor("package energy"), ContainsRegex("^denied: .*energy_uj.*sudo"));
  EXPECT_THAT(Doctor("CPU temperature"), StartsWith("denied"));
  EXPECT_THAT(Doctor("CPU clocks"), StartsWith("absent"));
}

TEST_F(HostProbe, BadFileLosesOnlyItsOwnValues) {
  for (const std::string& bad :
       {std::string(), std::string("\xff\x01 junk"), std::string(1 << 20, '7')}) {
    os.files["/proc/meminfo"] = bad;
    Sample();
    EXPECT_FALSE(Has("host_memory"));
    EXPECT_TRUE(Has("host_cpu_seconds_total"));
    EXPECT_THAT(Doctor("memory"), ContainsRegex("^failing: .*/proc/meminfo"));
  }
}

TEST_F(HostProbe, DramTrafficAddsTheControllersAt64BytesACount) {
  AddController("uncore_imc_free_running_0", 20);
  AddController("uncore_imc_free_running_1", 21);
  Sample();
  os.perf_counts[{20, 0x20ff}] = 1000;
  os.perf_counts[{21, 0x20ff}] = 500;
  os.perf_counts[{21, 0x30ff}] = 10;
  Sample();
  EXPECT_EQ(Value("host_dram_transferred_bytes_total{direction='read'}"), 1500 * 64);
  EXPECT_EQ(Value("host_dram_transferred_bytes_total{direction='write'}"), 10 * 64);
  EXPECT_EQ(os.perf_cpu, 2);
}

TEST_F(HostProbe, DramTrafficOfOnlySomeControllersIsNotGiven) {
  AddController("uncore_imc_free_running_0", 20);
  AddController("uncore_imc_free_running_1", 21);
  os.perf_counts.erase({20, 0x30ff});
  Sample();
  EXPECT_FALSE(Has("host_dram_transferred"));
}

}  // namespace
}  // namespace accelstat
