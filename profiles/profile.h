// What an ML runtime's profile says of one model, whatever its format.
//
// Text is as the file gave it, and may hold any byte. No number is negative or other than finite.
#pragma once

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
  kDelegate,  // Handed to a layer that picks the chip by itself, and may pick the CPU.
  kUnknown,
  kLast = kUnknown,
};

// What the costs of a profile are counted in.
enum class Unit {
  kSeconds,
  kEstimatedCost,  // A forecast's weights.
  kOperators,      // A forecast without weights: each operator is 1.
  kLast = kOperators,
};

// cpu, accelerator, delegate, unknown; seconds, estimated_cost, operators.
std::string_view Name(Place place);
std::string_view Name(Unit unit);

// An operator's own cost, without that of the operators inside it.
struct Cost {
  double per_run = 0;             // The mean, without the warm-up if that is known apart.
  std::optional<double> warm_up;  // In the first run, where there are later ones.
  std::optional<double> total;    // In all runs, where the file lists each call.
  std::optional<uint64_t> calls;  // In all runs, likewise.
};

// A node of the graph, or the sum of several.
struct Entry {
  std::string name;    // Empty for a sum.
  std::string type;    // Empty for a device's sum.
  std::string device;  // The runtime's word for it, such as CPUExecutionProvider. May be empty.
  Place place = Place::kUnknown;
  uint64_t nodes = 1;
  Cost cost;
};

// A row of a profiler that times the stages of a run, and no operators.
struct Stage {
  std::string table;  // The rows of different tables overlap, and must not be added.
  std::string name;
  double seconds = 0;
  std::optional<uint64_t> calls;
  std::optional<double> seconds_per_run;
};

// A runtime's own count of the nodes that it handed over. Those of several must not be added.
struct Coverage {
  std::string delegate;
  uint64_t nodes = 0;
  std::optional<uint64_t> of_nodes;
  std::optional<uint64_t> partitions;
};

struct Profile {
  std::string format;            // onnxruntime, tflite, openvino, neuron_profiler or coreml_plan.
  Unit unit = Unit::kSeconds;    // Any other makes it a forecast, and no measurement.
  std::optional<uint64_t> runs;  // Without it, ONNX Runtime's `per_run` is the whole file.
  std::optional<double> warm_up_seconds;  // The whole first run.
  std::optional<double> run_seconds;      // The mean of the whole runs, without that one.
  // Each is ordered by `per_run`, the highest first.
  std::vector<Entry> devices;
  std::vector<Entry> types;  // A type has an entry for each device that it ran on.
  std::vector<Entry> nodes;
  std::vector<Stage> stages;
  std::vector<Coverage> coverage;
  uint64_t skipped = 0;            // Lines or events that could not be read.
  std::vector<std::string> notes;  // Whole sentences for the reader, one of them on `skipped`.
};

}  // namespace accelstat::profiles
