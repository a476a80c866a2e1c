// Parses one line of neuron-monitor output, from any version since tools 1.x.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "metrics/snapshot.h"

namespace accelstat::neuron {

// Finite, non-negative numbers by key. Holds at most kMaxNumbers entries.
using NumberMap = std::map<std::string, double>;

// Each metric group below covers its own period, in seconds. A group that is missing or has an
// error is left unset, because the monitor fills such a group with zeros.

struct CoreCounters {
  struct Core {
    double percent = 0;
    std::optional<double> flops_per_second;
  };
  double period = 0;
  // Sorted by node-wide logical number. Other applications' cores are included, at 0.
  std::vector<std::pair<int, Core>> cores;
};

struct ExecutionStats {
  double period = 0;
  NumberMap results;  // `results` and `errors` count this period only.
  NumberMap errors;
  std::map<std::string, NumberMap> latency_seconds;  // By scope (total, device), then percentile.
};

struct LoadedModel {
  struct Subgraph {
    std::optional<int> device;
    std::optional<int> local_core;  // Counted within its device.
    std::optional<uint64_t> device_bytes;
    std::optional<uint64_t> host_bytes;
  };
  std::optional<int64_t> id;
  std::string name;
  std::vector<Subgraph> subgraphs;
};

struct MemoryUse {
  std::optional<uint64_t> host_bytes;
  std::optional<uint64_t> device_bytes;
  NumberMap host_categories;
  std::map<int, NumberMap> core_categories;  // By node-wide core number, for opened devices.
  std::vector<LoadedModel> models;
};

struct CpuUse {
  double period = 0;
  NumberMap percent;  // Of the whole machine, by mode.
  int cpus = 0;       // Set only for the system-wide group.
};

struct Application {
  int pid = 0;  // In the host's namespace. 0 for a Runtime 1.x daemon.
  std::string tag;
  std::string address;
  std::optional<int> index;  // The position in the config: the only id in tools 1.x.
  std::optional<CoreCounters> counters;
  std::optional<ExecutionStats> executions;
  std::optional<MemoryUse> memory;
  std::optional<CpuUse> cpu;
};

struct Hardware {
  std::string device_type;
  int devices = 0;
  int cores_per_device = 0;  // Logical cores.
  std::optional<uint64_t> memory_bytes;
};

// All text has passed through CleanText().
struct MonitorLine {
  std::vector<Application> applications;  // Without duplicates.
  std::optional<Hardware> hardware;
  std::map<std::string, std::string> instance;
  std::map<int, NumberMap> ecc;  // By device. Counts this period only.
  std::optional<CpuUse> system_cpu;
  NumberMap system_memory;
  std::map<int, ProcessLabels> pods_by_core;
  std::map<int, ProcessLabels> pods_by_device;
  std::map<std::string, std::string> errors;  // By group.
  double period = 0;                          // From the core counters, else the shortest group.

  // Returns true if the monitor cannot open the devices. It then lists no applications, as if idle.
  bool CannotOpenDevices() const {
    return applications.empty() && errors.contains("neuron_hardware_info");
  }
};

inline constexpr size_t kMaxNumbers = 64;
inline constexpr int kMaxDevices = 256;
inline constexpr int kMaxCoresPerDevice = 64;

// Parses a line. Every key is optional, null means absent, and unknown keys are skipped. A group
// that does not state its period is assumed to cover `default_period` seconds.
absl::StatusOr<MonitorLine> ParseMonitorLine(std::string_view text, double default_period);

}  // namespace accelstat::neuron
