#include "profiles/onnxruntime.h"

#include <algorithm>
#include <optional>
#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "profiles/fields.h"
#include "profiles/lines.h"

namespace accelstat::profiles {
namespace {

constexpr uint64_t kRuntimeEventLimit = 1'000'000;
constexpr double kMicrosecondsPerSecond = 1e6;

// From include/onnxruntime/core/graph/constants.h, plus MediaTek's provider.
constexpr std::string_view kCpuProviders[] = {"CPU", "Xnnpack", "ACL"};
constexpr std::string_view kNpuProviders[] = {"Rknpu", "VSINPU", "VitisAI", "Neuron"};
// On these accelerators, a node returns before the device has finished its work.
constexpr std::string_view kAsyncProviders[] = {"CUDA", "CUDANHWC", "Tensorrt", "ROCM", "MIGraphX",
                                                "Dml",  "WebGpu",   "Js",       "CANN"};
// These have their own CPU backend.
constexpr std::string_view kDelegateProviders[] = {"ArmNN", "CoreML", "Dnnl", "Nnapi", "OpenVINO",
                                                   "QNN",   "SNPE",   "Tvm",  "WebNN"};

bool IsOneOf(std::string_view provider, std::span<const std::string_view> names) {
  return absl::c_linear_search(names, absl::StripSuffix(provider, "ExecutionProvider"));
}

Place PlaceOfProvider(std::string_view name) {
  if (IsOneOf(name, kCpuProviders)) return Place::kCpu;
  if (IsOneOf(name, kNpuProviders) || IsOneOf(name, kAsyncProviders)) return Place::kAccelerator;
  return IsOneOf(name, kDelegateProviders) ? Place::kDelegate : Place::kUnknown;
}

struct EventFields {
  std::string_view category;
  std::optional<std::string_view> name;
  SelfTime::ThreadId thread;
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
    if (key == "cat") fields.category = ValueAs<std::string_view>(value).value_or("");
    if (key == "pid") fields.thread.first = ValueAs<int64_t>(value).value_or(0);
    if (key == "tid") fields.thread.second = ValueAs<int64_t>(value).value_or(0);
    if (key == "dur") fields.duration = ValidAmount(ValueAs<double>(value).value_or(-1));
    if (key == "ts") fields.start = ValidAmount(ValueAs<double>(value).value_or(-1));
    if (key == "name") fields.name = ValueAs<std::string_view>(value);
    if (key == "args") fields.args = ValueAs<simdjson::dom::object>(value);
  }
  return fields;
}

}  // namespace

bool OnnxRuntimeEvents::Read(simdjson::dom::object event) {
  const EventFields fields = FieldsOf(event);
  // Kernel events are ignored, because their time is already included in a node's.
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
    const auto text = [element = value] { return ValueAs<std::string_view>(element).value_or(""); };
    if (key == "op_name") type = text();
    if (key == "provider") provider = text();
    if (key == "node_index" || key == "graph_index") index = text();
  }
  const std::optional<size_t> node =
      nodes_.FindOrAdd(name, type.empty() ? "unknown" : type, provider, index);
  if (!node) return;
  if (*node == times_.size()) times_.emplace_back();

  const bool run_is_listed = runs_ > 0 && !runs_follow_nodes_ && span.start < runs_end_;
  last_call_ = {.node = *node,
                .run = run_is_listed ? runs_ - 1 : runs_,
                .start = span.start,
                .duration = span.duration};
  self_time_.Add(span.thread, last_call_);
}

void OnnxRuntimeEvents::AddRun(const Run& run) {
  self_time_.AddRun(run.thread, run.start);
  if (last_call_.start > run.start) runs_follow_nodes_ = true;
  if (runs_++ == 0) first_run_ = run;
  if (run.thread != first_run_.thread && run.start < first_run_.start + first_run_.duration) {
    first_run_overlaps_ = true;
  }
  last_run_ = run;
  all_runs_ += run.duration;
  runs_end_ = std::max(runs_end_, run.start + run.duration);
}

void OnnxRuntimeEvents::AddSelfTime(const Call& call, double self_time) {
  NodeTimes& times = times_[call.node];
  ++times.calls;
  times.total += self_time;
  if (call.run == 0) times.in_first_run += self_time;
  if (call.run > times.last_run) {
    times.last_run = call.run;
    times.in_last_run = 0;
  }
  if (call.run == times.last_run) times.in_last_run += self_time;
}

absl::StatusOr<Profile> OnnxRuntimeEvents::Finish(const JsonRecords::Damage& damage) {
  if (!has_nodes()) {
    if (events_ == 0 && !(damage.saw_event && damage.skipped > 0)) return absl::NotFoundError("");
    return absl::InvalidArgumentError(
        damage.cut_off || damage.skipped + skipped_ > 0
            ? "this ONNX Runtime profile is cut off or damaged, and has no complete operator"
            : "this ONNX Runtime profile has no operators. Run the model before profiling ends");
  }
  self_time_.Finish();
  Profile profile{.format = "onnxruntime", .skipped = damage.skipped + skipped_};
  if (damage.cut_off) profile.notes.emplace_back(kEndsEarlyNote);
  if (events_ == kRuntimeEventLimit) {
    profile.notes.emplace_back(
        "ONNX Runtime stops at a million events, so later runs are missing.");
  }

  // If runs are listed before their nodes, truncation may have cut the last run short.
  const bool last_run_is_cut =
      damage.cut_off && !runs_follow_nodes_ && runs_ > 1 && last_call_.run < runs_;
  const uint64_t runs = last_run_is_cut ? runs_ - 1 : runs_;
  const bool has_warm_up = runs > 1 && !first_run_overlaps_;
  const auto runs_in_mean =
      static_cast<double>(has_warm_up ? runs - 1 : std::max<uint64_t>(runs, 1));
  const auto mean_seconds = [&](double sum, double first) {
    return std::max(has_warm_up ? sum - first : sum, 0.0) / runs_in_mean / kMicrosecondsPerSecond;
  };

  bool has_unfinished_run = false;
  bool is_async = false;
  profile.nodes = std::move(nodes_.entries());
  for (size_t i = 0; i < times_.size(); ++i) {
    const NodeTimes& times = times_[i];
    const double unfinished = runs > 0 && times.last_run >= runs ? times.in_last_run : 0;
    has_unfinished_run |= unfinished > 0;
    Entry& node = profile.nodes[i];
    node.place = PlaceOfProvider(node.device);
    is_async |= IsOneOf(node.device, kAsyncProviders);
    node.cost = {.per_run = mean_seconds(times.total - unfinished, times.in_first_run),
                 .total = times.total / kMicrosecondsPerSecond,
                 .calls = times.calls};
    if (has_warm_up) node.cost.warm_up = times.in_first_run / kMicrosecondsPerSecond;
  }

  if (runs > 0) {
    profile.runs = runs;
    profile.run_seconds =
        mean_seconds(all_runs_ - (last_run_is_cut ? last_run_.duration : 0), first_run_.duration);
  }
  if (has_warm_up) {
    profile.warm_up_seconds = first_run_.duration / kMicrosecondsPerSecond;
  } else if (runs == 0) {
    profile.notes.emplace_back("No complete run is listed, so the times cover the whole file.");
  } else if (runs == 1) {
    profile.notes.emplace_back("There is only one run, so the times include the warm-up.");
  } else {
    profile.notes.emplace_back("The first runs overlap, so the times include the warm-up.");
  }
  if (has_unfinished_run) {
    profile.notes.emplace_back("The last run is unfinished, and is left out of the time per run.");
  }
  if (is_async) {
    profile.notes.emplace_back(
        "GPU providers queue their work, so a node's time may cover only the queueing, and the "
        "wait may appear in a later node.");
  }
  return profile;
}

}  // namespace accelstat::profiles
