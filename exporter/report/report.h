// What `run` and `report` have found. docs/run.md describes its JSON form.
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

// Less than this is no work: opening a device can cost as much.
inline constexpr double kMinWorkSeconds = 0.001;

// Whether a model's kind of work ran on a device.
enum class Answer {
  kYes,
  kNo,
  kElsewhere,  // The command was idle, and another process began to work the device.
  kCannotTell,
  kLast = kCannotTell,
};
std::string_view Name(Answer answer);

// How a figure is known to be the command's.
enum class Attribution {
  kOwn,       // The platform bills it to the command's processes. A time is then a lower bound.
  kDevice,    // It is the whole device's, as in the summary of a recording.
  kEstimate,  // It is what the device did above its baseline.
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
  std::optional<double> busy_seconds;  // Unknown where the platform bills no process.
  bool rose = false;                   // Above what it did in the baseline.
};

struct DeviceReport {
  std::string device;
  std::string kind;
  std::string model;
  Answer answer = Answer::kCannotTell;
  std::string reason;
  std::optional<bool> opened;
  std::optional<Figure> busy_seconds;  // Of the busiest engine that runs models.
  std::optional<Figure> awake_seconds;
  std::optional<Figure> peak_memory_bytes;
  std::optional<Figure> energy_joules;  // As an estimate it is that above idle.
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
};

struct Bottleneck {
  std::string cause;  // cpu_thread, all_cpus, device_full, throttling, memory or neighbour.
  std::string evidence;
};

// Means over the time since the point before.
struct TimelinePoint {
  double seconds = 0;  // From the start of the baseline.
  Gauges host;         // cpu_ratio, own_cpu_ratio, dram_bytes and dram_bytes_per_second.
  Gauges busy;         // These three are ratios, by device.
  Gauges own_busy;
  Gauges awake;
};

struct Outcome {
  std::string expected;
  Answer met = Answer::kCannotTell;
  std::string reason;
};

struct Report {
  std::string accelstat_version;
  std::optional<absl::Time> time;  // Of the start.
  std::string verdict;
  std::optional<Outcome> expectation;
  std::optional<CommandReport> command;
  std::optional<double> wall_seconds;
  std::optional<double> baseline_seconds;
  std::vector<DeviceReport> devices;
  std::vector<Bottleneck> held_back;
  std::vector<TimelinePoint> timeline;
  std::optional<profiles::Profile> profile;
  std::vector<std::string> notes;
};

// Rises only when a field changes its meaning or goes.
inline constexpr int kReportVersion = 1;
// The field that holds it, by which a report is told from a snapshot.
inline constexpr char kReportVersionField[] = "report_version";

// One line, with its newline.
std::string ToJson(const Report& report);
absl::StatusOr<Report> ParseReport(std::string_view json);

}  // namespace accelstat
