// The results of `run` and `report`. docs/run.md describes the JSON format.
//
// All text is clean (see util/text.h), and no number is negative.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "metrics/snapshot.h"
#include "profiles/profile.h"

namespace accelstat {

// How a figure relates to the command.
enum class Attribution {
  kOwn,       // Counted for the command's own processes. A time is a lower bound.
  kDevice,    // The whole device's total, as in the summary of a recording.
  kEstimate,  // The device's activity above its baseline.
  kLast = kEstimate,
};
std::string_view Name(Attribution attribution);

struct Figure {
  double value = 0;
  Attribution attribution = Attribution::kEstimate;
  std::optional<double> spread;  // How far an estimate may be off, either way.
};

struct EngineReport {
  EngineId id;
  std::optional<double> own_seconds;
  std::optional<double> device_seconds;
};

// Another process on a device.
struct Neighbour {
  std::string process;
  std::optional<int> pid;
  std::optional<double> busy_seconds;  // Unknown without per-process accounting.
  bool rose = false;                   // Busier than during the baseline.
};

// The inferences that a device or its runtime counted during the run.
struct Executions {
  Gauges counts;                   // By result.
  std::vector<Latency> latencies;  // The mean of the values that the source reported.
};

struct DeviceReport {
  std::string device;
  std::string kind;
  std::string model;
  std::string driver;
  Answer answer = Answer::kCannotTell;
  std::string reason;
  std::string cure;  // What would settle the doubt that `reason` gives.
  std::optional<bool> opened;
  std::optional<Figure> busy_seconds;  // Of the busiest engine that runs models.
  // The most by which the command's own time can be too low.
  std::optional<double> unseen_seconds;
  bool incomplete = false;  // The busy time may leave out most of the work.
  std::optional<Figure> awake_seconds;
  std::optional<Figure> peak_memory_bytes;
  std::optional<Figure> energy_joules;  // An estimate excludes idle energy.
  std::vector<EngineReport> engines;
  std::vector<Neighbour> neighbours;     // The busiest first.
  std::optional<Executions> executions;  // Of all processes.
};

// The command, or the processes that were attached to.
struct CommandReport {
  std::string name;  // The program and its script. Other arguments may hold secrets.
  bool attached = false;
  std::optional<int> exit_status;
  std::optional<int> signal;
  std::optional<CpuTime> cpu;
  std::optional<uint64_t> peak_resident_bytes;  // Of the largest process.
  // Of all processes together. A page that several share counts in each.
  std::optional<uint64_t> peak_total_resident_bytes;
  std::optional<Executions> executions;
};

// All the spans of time that a command marked with one name.
struct PhaseReport {
  std::string name;
  std::string verdict;
  double start_seconds = 0;  // Of the first span, from the end of the baseline.
  double seconds = 0;
  uint64_t spans = 0;
  bool approximate = false;       // The spans are too short to time exactly.
  std::optional<uint64_t> count;  // Of inferences.
  std::optional<double> seconds_per_inference;
  std::optional<Figure> joules_per_inference;   // Of the devices that were used.
  std::optional<double> cpu_ratio;              // 1 is one CPU.
  std::optional<uint64_t> peak_resident_bytes;  // Of the largest process.
  std::vector<DeviceReport> devices;
};

struct Machine {
  std::string model;
  std::string os;
};

struct Bottleneck {
  std::string cause;  // cpu_thread, all_cpus, device_full, throttling, memory or neighbour.
  std::string evidence;
};

// Mean values since the previous point.
struct TimelinePoint {
  double seconds = 0;  // From the start of the baseline.
  Gauges host;         // cpu_ratio, own_cpu_ratio, dram_bytes and dram_bytes_per_second.
  Gauges busy;         // These three are ratios, by device.
  Gauges own_busy;
  Gauges awake;
  Gauges memory;  // These two are bytes, by device.
  Gauges own_memory;
};

struct ExpectationResult {
  std::string expected;
  Answer met = Answer::kCannotTell;
  std::string reason;
};

struct Report {
  std::string accelstat_version;
  std::optional<absl::Time> time;  // When the run started.
  std::string verdict;
  std::string disagreement;  // How the devices contradict the profile, if they do.
  std::string phase;         // The phase that `verdict` and `expectation` go by, if any.
  std::optional<ExpectationResult> expectation;
  std::optional<ExpectationResult> max_cpu_share;
  std::optional<Machine> machine;
  std::optional<CommandReport> command;
  std::optional<double> wall_seconds;
  std::optional<double> baseline_seconds;
  bool probe_failing = false;  // `devices` may then lack a device.
  std::vector<DeviceReport> devices;
  std::vector<PhaseReport> phases;
  std::vector<Bottleneck> held_back;
  std::vector<TimelinePoint> timeline;
  std::optional<profiles::Profile> profile;
  std::vector<std::string> notes;
};

// Increase only when a field changes its meaning or is removed.
inline constexpr int kReportVersion = 1;
// This field also distinguishes a report from a snapshot.
inline constexpr char kReportVersionField[] = "report_version";

// Returns one line of JSON, with a newline.
std::string ToJson(const Report& report);
absl::StatusOr<Report> ParseReport(std::string_view json);

}  // namespace accelstat
