#include "profiles/onnxruntime.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/format.h"

namespace accelstat::profiles {
namespace {

constexpr uint64_t kRuntimeEventLimit = 1'000'000;
constexpr double kMicrosecondsPerSecond = 1e6;

struct Provider {
  std::string_view name;
  Place place;
  bool queues = false;  // A node returns before the device has done its work.
};

// From include/onnxruntime/core/graph/constants.h, and MediaTek's. Those with kDelegate have a CPU
// backend of their own.
constexpr Provider kProviders[] = {
    {"CPU", Place::kCpu},
    {"Xnnpack", Place::kCpu},
    {"ACL", Place::kCpu},
    {"CUDA", Place::kAccelerator, true},
    {"CUDANHWC", Place::kAccelerator, true},
    {"Tensorrt", Place::kAccelerator, true},
    {"ROCM", Place::kAccelerator, true},
    {"MIGraphX", Place::kAccelerator, true},
    {"Dml", Place::kAccelerator, true},
    {"WebGpu", Place::kAccelerator, true},
    {"Js", Place::kAccelerator, true},
    {"CANN", Place::kAccelerator, true},
    {"Rknpu", Place::kAccelerator},
    {"VSINPU", Place::kAccelerator},
    {"VitisAI", Place::kAccelerator},
    {"Neuron", Place::kAccelerator},
    {"ArmNN", Place::kDelegate},
    {"CoreML", Place::kDelegate},
    {"Dnnl", Place::kDelegate},
    {"Nnapi", Place::kDelegate},
    {"OpenVINO", Place::kDelegate},
    {"QNN", Place::kDelegate},
    {"SNPE", Place::kDelegate},
    {"Tvm", Place::kDelegate},
    {"WebNN", Place::kDelegate},
};

Provider FindProvider(std::string_view name) {
  absl::ConsumeSuffix(&name, "ExecutionProvider");
  for (const Provider& provider : kProviders) {
    if (provider.name == name) return provider;
  }
  return {name, Place::kUnknown};
}

struct EventFields {
  std::string_view category;
  std::optional<std::string_view> name;
  OwnTime::ThreadId thread;
  std::optional<double> start;
  std::optional<double> duration;
  std::optional<simdjson::dom::object> args;
};

template <typename Value>
std::optional<Value> ValueAs(simdjson::dom::element element) {
  Value value;
  if (element.get(value)) return std::nullopt;
  return value;
}

// One pass over the members is faster than a search for each.
EventFields FieldsOf(simdjson::dom::object event) {
  EventFields fields;
  for (const auto [key, value] : event) {
    if (key == "cat") {
      fields.category = ValueAs<std::string_view>(value).value_or("");
    } else if (key == "pid") {
      fields.thread.first = ValueAs<int64_t>(value).value_or(0);
    } else if (key == "tid") {
      fields.thread.second = ValueAs<int64_t>(value).value_or(0);
    } else if (key == "dur") {
      fields.duration = Amount(ValueAs<double>(value).value_or(-1));
    } else if (key == "ts") {
      fields.start = Amount(ValueAs<double>(value).value_or(-1));
    } else if (key == "name") {
      fields.name = ValueAs<std::string_view>(value);
    } else if (key == "args") {
      fields.args = ValueAs<simdjson::dom::object>(value);
    }
  }
  return fields;
}

}  // namespace

OnnxRuntimeEvents::OnnxRuntimeEvents()
    : own_time_([this](const Call& call, double own) { AddOwnTime(call, own); }) {}

bool OnnxRuntimeEvents::Read(simdjson::dom::object event) {
  const EventFields fields = FieldsOf(event);
  // A device's kernels repeat time that is under a node.
  if (fields.category != "Node" && fields.category != "Session") return fields.category == "Kernel";
  ++events_;
  std::string_view name = fields.name.value_or("");
  const bool is_node = fields.category == "Node" && absl::ConsumeSuffix(&name, "_kernel_time");
  const bool is_run = fields.category == "Session" && name == "model_run";
  if (fields.name && !is_node && !is_run) return true;
  if (!fields.name || !fields.start || !fields.duration || (is_node && !fields.args)) {
    ++skipped_;
  } else if (is_node) {
    AddNode(name, *fields.args, {fields.thread, *fields.start, *fields.duration});
  } else {
    AddRun({fields.thread, *fields.start, *fields.duration});
  }
  return true;
}

void OnnxRuntimeEvents::AddNode(std::string_view name, simdjson::dom::object args,
                                const Run& span) {
  std::string_view type;
  std::string_view provider;
  std::string_view index;
  for (const auto [key, value] : args) {
    if (key == "op_name") {
      type = ValueAs<std::string_view>(value).value_or("");
    } else if (key == "provider") {
      provider = ValueAs<std::string_view>(value).value_or("");
    } else if (key == "node_index" || key == "graph_index") {
      index = ValueAs<std::string_view>(value).value_or("");
    }
  }
  const std::optional<size_t> node =
      nodes_.Find(name, type.empty() ? "unknown" : type, provider, index);
  if (!node) return;
  if (*node == times_.size()) times_.emplace_back();

  const bool run_is_listed = runs_ > 0 && !runs_follow_nodes_ && span.start < runs_end_;
  last_call_ = {.node = *node,
                .run = run_is_listed ? runs_ - 1 : runs_,
                .start = span.start,
                .duration = span.duration};
  own_time_.Add(span.thread, last_call_);
}

void OnnxRuntimeEvents::AddRun(const Run& run) {
  own_time_.AddRun(run.thread, run.start);
  if (last_call_.start > run.start) runs_follow_nodes_ = true;
  if (runs_++ == 0) first_run_ = run;
  if (run.thread != first_run_.thread && run.start < first_run_.start + first_run_.duration) {
    first_run_overlaps_ = true;
  }
  last_run_ = run;
  all_runs_ += run.duration;
  runs_end_ = std::max(runs_end_, run.start + run.duration);
}

void OnnxRuntimeEvents::AddOwnTime(const Call& call, double own) {
  NodeTimes& times = times_[call.node];
  ++times.calls;
  times.total += own;
  if (call.run == 0) times.in_first_run += own;
  if (call.run > times.last_run) {
    times.last_run = call.run;
    times.in_last_run = 0;
  }
  if (call.run == times.last_run) times.in_last_run += own;
}

absl::StatusOr<Profile> OnnxRuntimeEvents::Finish(const JsonRecords::Damage& damage) {
  if (!has_nodes()) {
    if (events_ == 0 && !(damage.saw_event && damage.skipped > 0)) return absl::NotFoundError("");
    return absl::InvalidArgumentError(
        damage.cut_off || damage.skipped + skipped_ > 0
            ? "this ONNX Runtime profile is cut off or damaged, and no operator in it is whole"
            : "this ONNX Runtime profile has no operators. Run the model before profiling ends");
  }
  own_time_.Finish();
  Profile profile{.format = "onnxruntime", .skipped = damage.skipped + skipped_};
  if (damage.cut_off) profile.notes.emplace_back(kEndsEarlyNote);
  if (events_ == kRuntimeEventLimit) {
    profile.notes.emplace_back(
        "ONNX Runtime stops at a million events, so later runs are missing.");
  }

  // A run that is listed before its nodes may have lost some of them.
  const bool last_run_is_cut =
      damage.cut_off && !runs_follow_nodes_ && runs_ > 1 && last_call_.run < runs_;
  const uint64_t runs = last_run_is_cut ? runs_ - 1 : runs_;
  const bool warm_up_apart = runs > 1 && !first_run_overlaps_;
  const auto runs_in_mean =
      static_cast<double>(warm_up_apart ? runs - 1 : std::max<uint64_t>(runs, 1));
  const auto mean_seconds = [&](double sum, double first) {
    return std::max(warm_up_apart ? sum - first : sum, 0.0) / runs_in_mean / kMicrosecondsPerSecond;
  };

  bool has_unfinished_run = false;
  bool queues = false;
  profile.nodes = std::move(nodes_.entries());
  for (size_t i = 0; i < times_.size(); ++i) {
    const NodeTimes& times = times_[i];
    const double unfinished = runs > 0 && times.last_run >= runs ? times.in_last_run : 0;
    has_unfinished_run |= unfinished > 0;
    Entry& node = profile.nodes[i];
    const Provider provider = FindProvider(node.device);
    node.place = provider.place;
    queues |= provider.queues;
    node.cost = {.per_run = mean_seconds(times.total - unfinished, times.in_first_run),
                 .total = times.total / kMicrosecondsPerSecond,
                 .calls = times.calls};
    if (warm_up_apart) node.cost.warm_up = times.in_first_run / kMicrosecondsPerSecond;
  }

  if (runs > 0) {
    profile.runs = runs;
    profile.run_seconds =
        mean_seconds(all_runs_ - (last_run_is_cut ? last_run_.duration : 0), first_run_.duration);
  }
  if (warm_up_apart) {
    profile.warm_up_seconds = first_run_.duration / kMicrosecondsPerSecond;
  } else if (runs == 0) {
    profile.notes.emplace_back("No whole run is listed, so the times are those of the whole file.");
  } else if (runs == 1) {
    profile.notes.emplace_back("There is only one run, so the times include the warm-up.");
  } else {
    profile.notes.emplace_back("The first runs overlap, so the times include the warm-up.");
  }
  if (has_unfinished_run) {
    profile.notes.emplace_back("The last run is unfinished, and is left out of the time per run.");
  }
  if (queues) {
    profile.notes.emplace_back(
        "A GPU's provider queues its work, so a node's time can be that of queueing alone, and the "
        "wait can show in a later node.");
  }
  return profile;
}

}  // namespace accelstat::profiles
