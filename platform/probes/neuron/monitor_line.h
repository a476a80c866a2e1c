// The parser of one line of neuron-monitor, in each of its generations from tools 1.x on.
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

// Numbers that are finite and not negative, by their key. At most kMaxFigures.
using Figures = std::map<std::string, double>;

// Each group covers a period of its own, in seconds. One that is missing or has an error is empty,
// because the monitor fills it with zeros.

struct CoreCounters {
  struct Core {
    double percent = 0;
    std::optional<double> flops_per_second;
  };
  double period = 0;
  // By node-wide logical number. Includes the cores of others, at 0.
  std::vector<std::pair<int, Core>> cores;
};

struct ExecutionStats {
  double period = 0;
  Figures results;  // These two count this period only.
  Figures errors;
  std::map<std::string, Figures> latency_seconds;  // By scope (total, device), then percentile.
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
  Figures host_categories;
  std::map<int, Figures> core_categories;  // By node-wide number, for the devices that it opened.
  std::vector<LoadedModel> models;
};

struct CpuUse {
  double period = 0;
  Figures percent;  // Of the whole machine, by mode.
  int cpus = 0;     // Given for the system only.
};

struct Application {
  int pid = 0;  // The host's. 0 for a daemon of Runtime 1.x.
  std::string tag;
  std::string address;
  std::optional<int> index;  // In tools 1.x, which give only its place in the config.
  std::optional<CoreCounters> counters;
  std::optional<ExecutionStats> executions;
  std::optional<MemoryUse> memory;
  std::optional<CpuUse> cpu;
};

struct Hardware {
  std::string device_type;
  int devices = 0;
  int cores_per_device = 0;  // Logical ones.
  std::optional<uint64_t> memory_bytes;
};

// All text is clean (see util/text.h).
struct MonitorLine {
  std::vector<Application> applications;  // Each once.
  std::optional<Hardware> hardware;
  std::map<std::string, std::string> instance;
  std::map<int, Figures> ecc;  // By device. Counts this period only.
  std::optional<CpuUse> system_cpu;
  Figures system_memory;
  std::map<int, ProcessLabels> pods_by_core;
  std::map<int, ProcessLabels> pods_by_device;
  std::map<std::string, std::string> errors;  // By group.
  double period = 0;                          // That of the cores' counters, else of any group.

  // A monitor that cannot open the devices lists no application, as on an idle node.
  bool IsBlind() const { return applications.empty() && errors.contains("neuron_hardware_info"); }
};

inline constexpr size_t kMaxFigures = 64;
inline constexpr int kMaxDevices = 256;
inline constexpr int kMaxCoresPerDevice = 64;

// Every key is optional, null is the same as absent, and unknown keys are skipped. A group that
// does not tell its period is taken to cover `usual_period`.
absl::StatusOr<MonitorLine> ParseMonitorLine(std::string_view text, double usual_period);

}  // namespace accelstat::neuron
