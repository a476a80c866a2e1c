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

struct DeviceReport {
  std::string device;
  std::string kind;
  std::string model;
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
  std::vector<Neighbour> neighbours;  // The busiest first.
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
  std::optional<ExpectationResult> expectation;
  std::optional<CommandReport> command;
  std::optional<double> wall_seconds;
  std::optional<double> baseline_seconds;
  std::vector<DeviceReport> devices;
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
