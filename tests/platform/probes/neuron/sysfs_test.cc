#include "absl/strings/str_split.h"
#include "tests/support/captures.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::ContainsRegex;
using ::testing::StartsWith;

constexpr char kRoot[] = "/sys/devices/virtual/neuron_device/";

std::string Busy(int device, int core) {
  return absl::StrCat("engine_busy_seconds_total{device='neuron", device,
                      "',engine='neuroncore',core='", core, "'}");
}

class NeuronSysfs : public Rig {
 protected:
  void Set(int device, const std::string& file, const std::string& value) {
    os.Set(absl::StrCat(kRoot, "neuron", device, "/", file), value);
  }
  void SetCore(int device, int core, const std::string& counter, uint64_t value) {
    Set(device, absl::StrCat("neuron_core", core, "/stats/", counter, "/total"),
        absl::StrCat(value));
  }
  void SetBusy(int device, int core, double seconds) {
    SetCore(device, core, "other_info/nc_time_in_use", static_cast<uint64_t>(seconds * 1e12));
  }
  void AddDevice(int device, const std::string& name, int cores) {
    os.Set("/sys/module/neuron/version", "2.30.2.0");
    Set(device, "info/architecture/device_name", name);
    for (int core = 0; core < cores; ++core) {
      SetBusy(device, core, 100);
      SetCore(device, core, "memory_usage/device_mem", 1000);
    }
  }
};

TEST_F(NeuronSysfs, CaptureOfABusyInf2GivesNoFalseZero) {
  NEEDS_CAPTURES();
  const std::string paths = Capture("neuron/sysfs-inf2.xlarge-paths.txt");
  for (const std::string_view path : absl::StrSplit(paths, '\n', absl::SkipEmpty())) {
    os.files[absl::StrCat(kRoot, path)] = "";
  }
  const std::string values = Capture("neuron/sysfs-inf2.xlarge-busy-values.tsv");
  for (const std::string_view line : absl::StrSplit(values, '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> entry = absl::StrSplit(line, '\t');
    os.files[kRoot + entry.first] = entry.second;
  }
  const std::string power = Capture("neuron/sysfs-inf2.xlarge-power-idle.txt");
  for (const std::string_view line : absl::StrSplit(power, '\n', absl::SkipEmpty())) {
    Set(0, "stats/power/utilization", std::string(line));
    Sample();
    EXPECT_DOUBLE_EQ(Value("power_ratio{device='neuron0'}"), 0.0157);
  }
  EXPECT_TRUE(Has(
      "device_info{device='neuron0',kind='npu',vendor='aws',model='Inferentia2',driver='neuron'}"));
  EXPECT_EQ(Value("memory_total_bytes{device='neuron0',location='device'}"), 34359738368);
  EXPECT_FALSE(Has("memory_used"));  // The capture has only `present`, which is an increment.
  EXPECT_FALSE(Has("engine_"));
  EXPECT_EQ(Value("probe_up{probe='neuron'}"), 1);
  EXPECT_THAT(Doctor("neuron-monitor"), ContainsRegex("^absent: .*aws-neuronx-tools"));
}

TEST_F(NeuronSysfs, PhysicalCoresArePairedAndNumberedAcrossTheNode) {
  for (const int device : {0, 1, 10}) AddDevice(device, "Trainium2", 8);
  Sample();
  SetBusy(1, 2, 100.25);
  SetBusy(1, 3, 100.75);
  Sample();
  EXPECT_DOUBLE_EQ(Value(Busy(1, 5)), 0.5);
  EXPECT_EQ(Value(Busy(10, 43)), 0);
  EXPECT_DOUBLE_EQ(Value("device_utilization_ratio{device='neuron1'}"), 0.125);
  EXPECT_EQ(Value("memory_used_bytes{device='neuron1',location='device'}"), 8000);
  EXPECT_EQ(snapshot.devices.back().name, "neuron10");
}

TEST_F(NeuronSysfs, LogicalCoreConfigCanDisablePairing) {
  os.Set("/opt/aws/neuron/logical_nc_config", "NEURON_LOGICAL_NC_CONFIG=1");
  AddDevice(1, "Trainium2", 8);
  Sample();
  SetBusy(1, 3, 100.75);
  Sample();
  EXPECT_DOUBLE_EQ(Value(Busy(1, 11)), 0.75);
}

TEST_F(NeuronSysfs, OldDriversCountersAreNotUsed) {
  AddDevice(0, "Inferentia2", 2);
  os.Set("/sys/module/neuron/version", "2.9.4.0");
  for (const int core : {0, 1}) SetCore(0, core, "status/success", 5);
  Sample();
  EXPECT_FALSE(Has("device_executions"));
  EXPECT_FALSE(Has("engine_"));
  EXPECT_THAT(Doctor("busy time", "neuron0"), ContainsRegex("^absent: driver 2.9.4.0.*2.30.2"));
}

TEST_F(NeuronSysfs, RunsAreSummedOverLogicalCoresAndAPairCountsOnce) {
  AddDevice(0, "Trainium2", 8);
  for (int core = 0; core < 8; ++core) {
    for (const char* counter : {"status/success", "status/timeout", "status/hw_error"}) {
      SetCore(0, core, counter, 100);
    }
  }
  Sample();
  for (const int core : {0, 1, 4}) SetCore(0, core, "status/success", 130);
  SetCore(0, 7, "status/timeout", 102);
  SetCore(0, 7, "status/hw_error", 101);
  Sample();
  EXPECT_EQ(Value("device_executions_total{device='neuron0',result='completed'}"), 2 * 30);
  EXPECT_EQ(Value("device_executions_total{device='neuron0',result='timed_out'}"), 2);
  EXPECT_EQ(Value("hardware_errors_total{device='neuron0',error_type='execution'}"), 4 * 100 + 1);
}

TEST_F(NeuronSysfs, RunsWithoutBusyTimeMeanThatAZeroProvesNothingForAMinute) {
  AddDevice(0, "Inferentia2", 2);
  const auto misses_work = [&](absl::Duration wait = absl::Seconds(1)) {
    return Sample(wait).devices.at(0).accounting.busy_misses_work;
  };
  for (const int core : {0, 1}) SetCore(0, core, "status/success", 100);
  EXPECT_FALSE(misses_work());
  SetCore(0, 0, "status/success", 200);
  SetBusy(0, 0, 100.5);
  EXPECT_FALSE(misses_work());
  SetCore(0, 1, "status/success", 200);
  SetBusy(0, 0, 101);
  EXPECT_TRUE(misses_work());
  EXPECT_TRUE(misses_work(absl::Seconds(59)));
  EXPECT_FALSE(misses_work());
}

TEST_F(NeuronSysfs, FoldersThatDriver231MovedAreFound) {
  os.Set("/sys/module/neuron/version", "2.31.0.0");
  Set(0, "info/architecture/device_name", "Trainium1");
  Set(0, "stats/hardware/power/utilization", "POWER_STATUS_VALID,1,0,0,25.00");
  Set(0, "health_status/ecc_counters/mem_ecc_corrected", "3");
  Set(0, "health_status/unhealthy_components", "hbm");
  for (const uint64_t step : {0, 1}) {
    SetCore(0, 0, "application/other_info/nc_time_in_use", step * 500'000'000'000);
    SetCore(0, 0, "application/status/success", step * 40);
    Sample();
  }
  EXPECT_DOUBLE_EQ(Value(Busy(0, 0)), 0.5);
  EXPECT_EQ(Value("device_executions_total{device='neuron0',result='completed'}"), 40);
  EXPECT_EQ(Value("power_ratio{device='neuron0'}"), 0.25);
  EXPECT_EQ(Value("hardware_errors_total{device='neuron0',error_type='mem_ecc_corrected'}"), 3);
  EXPECT_EQ(Value("unhealthy{device='neuron0',reason='hbm'}"), 1);
}

TEST_F(NeuronSysfs, ImplausibleJumpIsNotCounted) {
  AddDevice(0, "Inferentia2", 2);
  Sample();
  for (const double seconds : {400.0, 400.5}) {
    SetBusy(0, 0, seconds);
    Sample(absl::Seconds(5));
  }
  EXPECT_DOUBLE_EQ(Value(Busy(0, 0)), 0.5);
}

TEST_F(NeuronSysfs, OnlyAValidPowerLineCounts) {
  AddDevice(0, "Inferentia2", 2);
  for (const char* line : {"POWER_STATUS_INVALID,1,0,0,5.00", "POWER_STATUS_NO_DATA,0,0,0,0",
                           "POWER_STATUS_VALID,1,0", "POWER_STATUS_VALID,1,0,0,nan"}) {
    Set(0, "stats/power/utilization", line);
    Sample();
    EXPECT_FALSE(Has("power_")) << line;
  }
}

TEST_F(NeuronSysfs, EccErrorsIncludeEarlierOnesAndSurviveReadsOfZero) {
  AddDevice(0, "Inferentia2", 2);
  for (const char* count : {"3", "0", "0", "3", "4"}) {
    Set(0, "stats/hardware/sram_ecc_uncorrected", count);
    Sample(absl::Seconds(5));
  }
  EXPECT_EQ(Value("hardware_errors_total{device='neuron0',error_type='sram_ecc_uncorrected'}"), 4);
  for (const char* count_after_a_reset : {"0", "1", "1"}) {
    Set(0, "stats/hardware/sram_ecc_uncorrected", count_after_a_reset);
    Sample(absl::Seconds(5));
  }
  EXPECT_EQ(Value("hardware_errors_total{device='neuron0',error_type='sram_ecc_uncorrected'}"), 5);
}

TEST_F(NeuronSysfs, UnhealthyPartShowsAndClears) {
  AddDevice(0, "Trainium2", 8);
  Set(0, "stats/hardware/health_status/unhealthy_components", "hbm,link_efa");
  Sample();
  EXPECT_EQ(Value("unhealthy{device='neuron0',reason='link_efa'}"), 1);
  EXPECT_EQ(Value("unhealthy{device='neuron0',reason='sram'}"), 0);
  Set(0, "stats/hardware/health_status/unhealthy_components", "");
  Sample();
  EXPECT_EQ(Value("unhealthy{device='neuron0',reason='link_efa'}"), 0);
}

TEST_F(NeuronSysfs, ProcessThatHoldsANodeIsAttached) {
  AddDevice(3, "Inferentia2", 2);
  SetProcess(100, "app");
  SetDescriptor(100, 5, "pos:\t0\n", "/dev/neuron3");
  Sample();
  EXPECT_EQ(Value("process_attached{device='neuron3',process='app'}"), 1);
  EXPECT_EQ(snapshot.devices.size(), 1);
}

TEST_F(NeuronSysfs, MissingDriverIsReportedForNeuronChipsButNotForNics) {
  os.Set("/sys/bus/pci/devices/0000:00:05.0/uevent", "PCI_ID=1D0F:EC20");
  Sample();
  EXPECT_FALSE(Has("probe_up{probe='neuron'}"));
  os.Set("/sys/bus/pci/devices/0000:00:1f.0/vendor", "0x1d0f");
  os.Set("/sys/bus/pci/devices/0000:00:1f.0/device", "0x7264");
  Sample(absl::Minutes(5));
  EXPECT_EQ(Value("probe_up{probe='neuron'}"), 0);
  EXPECT_THAT(Doctor("driver"), StartsWith("failing: hardware present, driver missing"));
}

}  // namespace
}  // namespace accelstat
