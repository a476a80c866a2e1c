// An ML runtime's profile of one model, independent of the file format.
//
// Text is copied from the file and may hold any byte. All numbers are finite and non-negative.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accelstat::profiles {

// Where an operator ran.
enum class Place {
  kCpu,
  kAccelerator,
  kDelegate,  // Passed to a delegate that picks the chip itself, and may pick the CPU.
  kUnknown,
  kLast = kUnknown,
};

// The unit of a profile's costs.
enum class Unit {
  kSeconds,
  kEstimatedCost,  // A forecast's weights.
  kOperators,      // A forecast without weights: each operator is 1.
  kLast = kOperators,
};

inline std::string_view Name(Place place) {
  constexpr std::array kNames = {"cpu", "accelerator", "delegate", "unknown"};
  static_assert(kNames.size() == static_cast<size_t>(Place::kLast) + 1);
  return kNames[static_cast<size_t>(place)];
}

inline std::string_view Name(Unit unit) {
  constexpr std::array kNames = {"seconds", "estimated_cost", "operators"};
  static_assert(kNames.size() == static_cast<size_t>(Unit::kLast) + 1);
  return kNames[static_cast<size_t>(unit)];
}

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

struct Profile {
  std::string format;            // onnxruntime, tflite, openvino, neuron_profiler or coreml_plan.
  Unit unit = Unit::kSeconds;    // Any other unit means a forecast, not a measurement.
  std::optional<uint64_t> runs;  // If unset, ONNX Runtime's `per_run` covers the whole file.
  std::optional<double> warm_up_seconds;  // The whole first run.
  std::optional<double> run_seconds;      // The mean duration of the other runs.
  // Each list is sorted by `per_run`, highest first.
  std::vector<Entry> devices;
  std::vector<Entry> types;  // A type has an entry for each device that it ran on.
  std::vector<Entry> nodes;
  std::vector<Stage> stages;
  std::vector<Coverage> coverage;
  uint64_t skipped = 0;            // Lines or events that could not be read.
  std::vector<std::string> notes;  // Full sentences for the user, including one on `skipped`.
};

}  // namespace accelstat::profiles
