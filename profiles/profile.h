// An ML runtime's profile of one model, independent of the file format.
//
// Text is copied from the file and may hold any byte. All numbers are finite and non-negative.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat::profiles {

// Where an operator ran, or what an entry is if it is none of the model's operators.
enum class Place {
  kCpu,
  kAccelerator,
  kDelegate,  // Passed to a delegate that picks the chip itself, and may pick the CPU.
  kCopy,      // Moves data to or from a device.
  kOverhead,  // The runtime's own work, such as allocating tensors.
  kLaunch,    // The host queues work for a device. This overlaps the device's time.
  kWait,      // The host waits for a device. This overlaps the device's time.
  kUnknown,
  kLast = kUnknown,
};

// The device of PyTorch's operators if the profile neither shows a device nor rules one out.
inline constexpr std::string_view kAssumedCpu = "CPU (assumed)";

// The type of the nodes that a log only counts.
inline constexpr std::string_view kNotListed = "(not listed)";

// The unit of a profile's costs.
enum class Unit {
  kSeconds,
  kEstimatedCost,  // A forecast's weights.
  kNodes,          // A log of where nodes were placed, without times: each node is 1.
  kLayers,         // The same for a language model's layers.
  kOperators,      // A forecast without weights: each operator is 1.
  kLast = kOperators,
};

inline std::string_view Name(Place place) {
  constexpr std::array kNames = {"cpu",      "accelerator", "delegate", "copy",
                                 "overhead", "launch",      "wait",     "unknown"};
  static_assert(kNames.size() == static_cast<size_t>(Place::kLast) + 1);
  return kNames[static_cast<size_t>(place)];
}

inline std::string_view Name(Unit unit) {
  constexpr std::array kNames = {"seconds", "estimated_cost", "nodes", "layers", "operators"};
  static_assert(kNames.size() == static_cast<size_t>(Unit::kLast) + 1);
  return kNames[static_cast<size_t>(unit)];
}

inline bool IsOperator(Place place) {
  return place <= Place::kDelegate || place == Place::kUnknown;
}

// Such time must not be added to the rest, and so has no share.
inline bool OverlapsDevice(Place place) { return place == Place::kLaunch || place == Place::kWait; }

inline bool IsForecast(Unit unit) {
  return unit == Unit::kEstimatedCost || unit == Unit::kOperators;
}

inline bool IsPlacementOnly(Unit unit) { return unit == Unit::kNodes || unit == Unit::kLayers; }

// An operator's own cost, excluding the operators nested in it.
struct Cost {
  double per_run = 0;             // The mean, excluding the warm-up if that is known.
  std::optional<double> warm_up;  // The first run's cost, if there are later runs.
  std::optional<double> total;    // Over all runs, if the file lists each call.
  std::optional<uint64_t> calls;  // Over all runs, if the file lists each call.
};

// A node of the graph, or the sum of several.
struct Entry {
  std::string name;    // Empty for a sum.
  std::string type;    // Empty for a device's sum.
  std::string device;  // The runtime's name, such as CPUExecutionProvider. May be empty.
  Place place = Place::kUnknown;
  uint64_t nodes = 1;
  Cost cost;
};

// A row from a profiler that times the stages of a run rather than operators.
struct Stage {
  std::string table;  // The rows of different tables overlap, and must not be added.
  std::string name;
  double seconds = 0;
  std::optional<uint64_t> calls;
  std::optional<double> seconds_per_run;
};

// A runtime's own count of the nodes that it passed to a delegate. Counts must not be summed.
struct Coverage {
  std::string delegate;
  uint64_t nodes = 0;
  std::optional<uint64_t> of_nodes;
  std::optional<uint64_t> partitions;
};

// The nodes of the model itself. A delegate's partition is one entry, but many nodes.
struct NodeCount {
  uint64_t on_cpu = 0;
  std::optional<uint64_t> all;
};

// What a runtime logged about why it left work to the CPU.
struct Reason {
  std::string type;  // The operator. If this and `node` are empty, the reason is about the model.
  std::string node;  // Empty if the reason is about every node of the type.
  std::string text;

  auto operator<=>(const Reason&) const = default;
};

// A next step, from the table in advice.cc.
struct Advice {
  std::string text;
  std::string source;
};

// Memory that a runtime reserved on a device.
struct Buffer {
  std::string device;
  std::string purpose;  // Such as model, KV or compute.
  double bytes = 0;
};

// One of several profiles that were merged.
struct Session {
  std::string file;
  std::optional<uint64_t> runs;
  std::optional<double> warm_up_seconds;
  std::optional<double> run_seconds;
};

struct Profile {
  // onnxruntime, tflite, openvino, pytorch, llama.cpp, tensorflow, rknn, neuron_profiler or
  // coreml_plan. The formats of a merged profile are joined by `+`.
  std::string format;
  Unit unit = Unit::kSeconds;
  std::optional<uint64_t> runs;  // If unset, and entries have a `total`, `per_run` is that total.
  std::optional<double> warm_up_seconds;  // The whole first run.
  std::optional<double> run_seconds;      // The mean duration of the other runs.
  // Each list is sorted by `per_run`, highest first.
  std::vector<Entry> devices;
  std::vector<Entry> types;  // A type has an entry for each device that it ran on.
  std::vector<Entry> nodes;
  std::optional<NodeCount> model_nodes;  // Set only if `nodes` are not the model's own.
  bool device_time_missing = false;  // A device's operators have only the time of queueing them.
  std::vector<Stage> stages;
  std::vector<Coverage> coverage;
  std::vector<Reason> reasons;
  std::vector<Advice> advice;
  std::vector<Buffer> buffers;
  std::vector<Session> sessions;   // Empty unless the operators come from several files.
  uint64_t skipped = 0;            // Lines or events that could not be read.
  std::vector<std::string> notes;  // Full sentences for the user, including one on `skipped`.
};

}  // namespace accelstat::profiles
