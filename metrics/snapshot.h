// Everything known about a machine at one time. Every output is a function of snapshots.
//
// An unknown number is an empty optional and unknown text is empty. All text is valid UTF-8
// without control characters (see text.h). Counters start near 0 and never fall.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "metrics/accounting.h"
#include "metrics/decision.h"
#include "metrics/gauges.h"

namespace accelstat {

// How far to trust a figure.
enum class Basis {
  kMeasured,  // The hardware or the driver counts it.
  kSampled,   // The driver gives a load figure, which is integrated.
  kClients,   // The sum over the processes that can be seen.
  kLast = kClients,
};

enum class Location { kDevice, kSystem, kUnknown, kLast = kUnknown };

enum class SourceState { kWorking, kAbsent, kDenied, kFailing, kLast = kFailing };

// Return the words used in every output. The word for an unknown location is empty.
std::string_view Name(Basis basis);
std::string_view Name(Location location);
std::string_view Name(SourceState state);

// macOS's words for the levels of thermal pressure, from 0 up.
inline constexpr std::string_view kThermalPressures[] = {"nominal", "moderate", "heavy", "trapping",
                                                         "sleeping"};

// A counter, and its growth per second over the last interval or more.
struct CounterValue {
  double total = 0;
  std::optional<double> rate;
};

// A class of hardware units, such as `compute`, or one core of it if the source reports cores.
struct EngineId {
  std::string name;
  std::optional<int> core;

  // False for the classes in non_model_engines.inc.
  bool RunsModels() const;
  bool operator==(const EngineId&) const = default;
  bool operator<(const EngineId& other) const {
    return name != other.name ? name < other.name : core < other.core;
  }
};

// Returns an iterator to the item whose `id` is this engine.
template <typename Items>
auto FindEngine(Items& items, const EngineId& id) {
  return std::find_if(items.begin(), items.end(), [&](const auto& item) { return item.id == id; });
}

struct Engine {
  EngineId id;
  Basis basis = Basis::kMeasured;
  double busy_seconds = 0;
  std::optional<double> busy_ratio;  // 0 to 1.
  std::optional<CounterValue> flops;
};

struct Memory {
  Location location = Location::kUnknown;
  Basis basis = Basis::kMeasured;  // Of `used_bytes`.
  std::optional<uint64_t> used_bytes;
  std::optional<uint64_t> total_bytes;
};

struct Clock {
  std::string name;
  std::optional<double> hertz;
  std::optional<double> max_hertz;
  std::optional<double> limit_hertz;
  std::optional<double> requested_hertz;
};

// Time powered on, which is an upper bound on busy time.
struct Awake {
  std::string part;  // Empty unless parts of the device sleep separately.
  double seconds = 0;
  std::optional<double> ratio;  // 0 to 1.
};

struct Latency {
  std::string scope;       // What was timed, such as total or device.
  std::string percentile;  // Such as p99.
  double seconds = 0;
};

// The kind, and the family, of a device that only codes video or draws.
inline constexpr char kVideoKind[] = "video";

struct Device : DeviceGauges {
  std::string name;  // gpu0, npu0, ...
  std::string kind;  // gpu, npu or video.
  std::string vendor;
  std::string model;
  std::string driver;
  std::string bus_id;
  // The busiest engine class, averaged over its cores, and how that is known.
  std::optional<double> utilization_ratio;
  Basis utilization_basis = Basis::kClients;
  // Figures with the basis `clients` may be too low: some processes cannot be read, or their time
  // is late or not counted.
  bool clients_incomplete = false;
  std::vector<Engine> engines;
  std::vector<Awake> awake;
  std::vector<Memory> memory;
  std::optional<double> energy_joules;
  std::optional<double> power_watts;
  std::vector<Clock> clocks;                              // The main clock first.
  std::map<std::string, double> hardware_errors;          // By type, since the driver was loaded.
  std::map<std::string, CounterValue> transferred_bytes;  // By direction.
  std::map<std::string, CounterValue> executions;         // By result.
  std::vector<Latency> latencies;
  std::optional<CounterValue> interrupts;
  Accounting accounting;
  // The time that clients have had on the engines that run models. Not part of the JSON form.
  double attributed_seconds = 0;
};

// The labels by which processes are grouped.
struct ProcessLabels {
  std::string process;
  std::string kubernetes_namespace;
  std::string pod;
  std::string container;
  std::string tag;  // A name that the user gave the application.

  // The return type is not `auto`, because std::string in Xcode 14 lacks this operator.
  std::strong_ordering operator<=>(const ProcessLabels&) const = default;
};

// Memory held in one of a driver's regions.
struct Region {
  std::string name;
  Location location = Location::kUnknown;
  uint64_t bytes = 0;
};

struct EngineUse {
  EngineId id;
  double busy_seconds = 0;
  std::optional<double> busy_ratio;  // 0 to 1. Not given for groups.
};

// What a process, or a group of them, does on one device.
struct DeviceUse {
  std::string device;
  bool attached = false;
  std::vector<EngineUse> engines;
  std::vector<Region> memory;  // Empty if unknown.
  std::optional<int> models_loaded;
  std::optional<CounterValue> energy_joules;  // An estimate. Groups have no rate.

  // The rest is evidence for Decide(), and is not part of the JSON form. The first four are as of
  // the last time that the process was attached.
  bool timed = false;      // Each of the process's clients gives its busy time.
  bool stalled = false;    // A client may be running work that its count does not show yet.
  bool unread = false;     // See ClientReading::unread.
  bool uncounted = false;  // See ClientReading::uncounted.
  // On the monotonic clock. Only work on an engine that runs models counts.
  absl::Duration first_attached = absl::InfiniteDuration();
  absl::Duration last_attached = -absl::InfiniteDuration();
  absl::Duration last_worked = -absl::InfiniteDuration();
};

// By device, why a process may be doing work there that its busy time does not show.
using Doubts = std::map<std::string, Doubt>;

struct MemoryCategory {
  Location location = Location::kUnknown;
  std::string category;
  uint64_t bytes = 0;
  std::optional<int> core;
  std::string device;
};

// A model, or the part of it that is on one core.
struct Model {
  std::optional<int64_t> id;  // Unique within its process.
  std::string name;
  std::optional<int> core;
  std::optional<uint64_t> device_bytes;
  std::optional<uint64_t> system_bytes;
  std::string device;
};

// What an ML runtime reports about itself. For a group, the latencies are the highest, the memory
// categories are summed over devices and cores, and there are no models.
struct RuntimeUse {
  std::map<std::string, CounterValue> executions;        // By result.
  std::map<std::string, CounterValue> execution_errors;  // By type.
  std::string execution_device;  // Where the executions ran, if that is known.
  std::vector<Latency> latencies;
  std::vector<MemoryCategory> memory_categories;
  std::vector<Model> models;
};

struct CpuTime {
  double user_seconds = 0;
  double system_seconds = 0;
};

// Shares of all the machine's CPUs.
struct CpuShare {
  double user = 0;
  double system = 0;
};

// A process that holds or has held an accelerator, or that is watched.
struct Process {
  std::optional<int> pid;
  ProcessLabels labels;
  std::string script;  // An interpreter's script, without its folder.
  std::string user;
  std::optional<CpuTime> cpu;
  std::optional<double> cpu_ratio;         // 1 is one CPU.
  std::optional<double> cpu_system_ratio;  // The part of `cpu_ratio` in the kernel.
  std::optional<uint64_t> resident_bytes;
  std::vector<DeviceUse> devices;
  std::string application;            // The name that a vendor's tool gives the process.
  std::optional<CpuShare> cpu_share;  // As reported by that tool.
  RuntimeUse runtime;
  std::vector<int> members;  // If work is attributed to a whole app, the pids of its processes.
  bool watched = false;
  bool unreadable = false;  // The process's open devices cannot be read.
  bool service = false;     // A system service that runs models for other processes.
  std::optional<double> busiest_thread_ratio;
  Doubts busy_unknown;
};

// The sum of the processes with the same labels, past ones included.
struct ProcessGroup {
  ProcessLabels labels;
  std::optional<int> pid;  // Set only with --pid_label.
  bool alive = false;      // Once false, only the counters are valid.
  std::optional<CpuTime> cpu;
  std::vector<DeviceUse> devices;
  RuntimeUse runtime;
  Doubts busy_unknown;  // Those of any member in the last minute.
};

struct Host : HostGauges {
  std::string hostname;
  std::string os;
  std::string model;
  std::map<std::string, double> cpu_seconds;  // By mode, since boot.
  std::optional<double> cpu_busy_ratio;       // 1 is all CPUs.
  std::optional<double> cpu_system_ratio;     // The busy share outside user mode.
  bool memory_available_estimated = false;
  std::map<std::string, double> pressure_seconds;              // By resource, since boot.
  std::map<std::string, CounterValue> dram_transferred_bytes;  // By direction.
  std::optional<CounterValue> cpu_energy_joules;
  std::optional<CounterValue> dram_energy_joules;
  std::optional<CounterValue> package_energy_joules;
};

// One thing that a probe tried to read.
struct Source {
  // Views find the source of a missing figure by this name: see views/explanations.cc.
  std::string name;
  SourceState state = SourceState::kWorking;
  std::string detail;  // Where the data comes from, or why there is none.
  std::string cure;
  std::string device;  // The device concerned, if any. A probe gives a bus id here.
};

// The source by which a probe lists its devices. While it fails, an unlisted device may still
// exist.
inline constexpr std::string_view kDevicesSource = "devices";
// The source that names the processes whose files cannot be read because the read hangs.
inline constexpr std::string_view kHungProcessesSource = "hung processes";

struct ProbeState {
  std::string name;
  bool present = false;  // The probe's hardware is there.
  bool up = false;
  absl::Duration duration;
  uint64_t errors = 0;
  std::vector<Source> sources;
  std::optional<uint64_t> lost_events;  // For a probe that reads a stream.
  bool starting = false;                // The probe is waiting for its first data.
};

// A metric of another exporter, reproduced so that its dashboards keep working.
struct ForeignFamily {
  using Labels = std::map<std::string, std::string>;

  std::string help;
  bool counter = false;
  std::map<Labels, double> series;
};
using ForeignMetrics = std::map<std::string, ForeignFamily>;  // By name.

struct Snapshot {
  absl::Time time;
  std::string accelstat_version;
  std::optional<Host> host;
  std::vector<Device> devices;
  std::vector<std::string> missing_devices;  // The names of the devices that have vanished.
  std::vector<Process> processes;
  std::vector<ProcessGroup> groups;
  std::optional<int> groups_overflow;  // How many living groups are summed under "(other)".
  std::optional<int> processes_unreadable;
  std::vector<ProbeState> probes;
  // These two are not part of the JSON form.
  std::shared_ptr<const ForeignMetrics> foreign;
  std::vector<Process> exited;  // Processes whose last work a late source reports after their exit.
};

// Returns null if `process` has not used `device`.
const DeviceUse* FindUse(const Process& process, const std::string& device);

// Returns whether the device itself, rather than the sum over its clients, gives the busy time of
// the engines that run models.
bool HasOwnBusyTime(const Device& device);

// Returns whether the engine's time is a term of the sum that gives the device's time on models.
bool AddsToModelTime(const EngineId& engine, const Device& device);

// Returns whether the device's load is a sum over clients that may be too low.
bool IsLoadIncomplete(const Device& device);

// Verdicts ignore a device that runs no models.
inline bool RunsModels(const Device& device) { return device.kind != kVideoKind; }

bool RunsModels(const Awake& part, const Device& device);
// Returns the highest awake ratio among the parts that run models.
std::optional<double> ModelAwakeRatio(const Device& device);

// Returns whether the energy counter has stopped, so that its total proves nothing.
inline bool IsEnergyStalled(const Device& device) { return device.energy_age_seconds > 2; }

// Sums the bytes of `regions` by location.
std::map<Location, uint64_t> BytesByLocation(const std::vector<Region>& regions);

// LoadByClass() returns each engine class with its busy ratio averaged over its cores, in order of
// appearance. A class is left out if the ratio of any of its cores is unknown.
struct ClassLoad {
  std::string name;
  double ratio = 0;
};
std::vector<ClassLoad> LoadByClass(const std::vector<Engine>& engines);
std::vector<ClassLoad> LoadByClass(const std::vector<EngineUse>& engines);

// Returns the highest load, or the first of several.
std::optional<ClassLoad> Busiest(const std::vector<ClassLoad>& loads);

}  // namespace accelstat
