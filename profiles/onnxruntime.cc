#include "profiles/onnxruntime.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profiles/lines.h"
#include "profiles/onnxruntime_providers.h"

namespace accelstat::profiles {
namespace {

constexpr uint64_t kRuntimeEventLimit = 1'000'000;
constexpr double kMicrosecondsPerSecond = 1e6;

void AddCost(Cost& sum, const Cost& part) {
  sum.per_run += part.per_run;
  sum.total = sum.total.value_or(0) + part.total.value_or(0);
  if (part.warm_up) sum.warm_up = sum.warm_up.value_or(0) + *part.warm_up;
}

// Gives each node on a GPU the time of its kernels. The host's time in such a node is only that of
// queueing them, and a copy to the host waits for all that is queued.
void UseDeviceTimes(std::vector<Entry> kernels, Profile& profile) {
  Entry launches{.name = "(queueing)", .type = "(queueing)", .place = Place::kLaunch, .nodes = 0};
  std::map<std::pair<std::string_view, std::string_view>, Entry*> on_device;
  for (Entry& node : profile.nodes) {
    if (!ProviderQueuesWork(node.device)) continue;
    launches.device = node.device;
    if (node.type == "MemcpyToHost") node.place = Place::kWait;
    if (node.place != Place::kAccelerator) continue;
    AddCost(launches.cost, node.cost);
    node.cost = {.warm_up = node.cost.warm_up ? std::optional(0.0) : std::nullopt,
                 .total = 0,
                 .calls = node.cost.calls};
    on_device.try_emplace({node.name, node.type}, &node);
  }
  if (launches.device.empty()) return;
  std::vector<Entry> others = {launches};
  for (Entry& kernel : kernels) {
    if (const auto node = on_device.find({kernel.name, kernel.type}); node != on_device.end()) {
      AddCost(node->second->cost, kernel.cost);
      continue;
    }
    kernel.device = launches.device;
    kernel.place = kernel.type.starts_with("Memcpy") ? Place::kCopy : Place::kAccelerator;
    kernel.nodes = 0;
    others.push_back(std::move(kernel));
  }
  profile.nodes.insert(profile.nodes.end(), others.begin(), others.end());
  AddRestOfRun(profile);
}

}  // namespace

bool OnnxRuntimeEvents::Read(const TraceEvent& event) {
  if (event.category == "Kernel" || event.category == "Api") {
    AddKernel(event);
    return true;
  }
  if (event.category != "Node" && event.category != "Session") return false;
  ++events_;
  std::string_view name = event.name.value_or("");
  const bool is_node = event.category == "Node" && absl::ConsumeSuffix(&name, "_kernel_time");
  const bool is_run = event.category == "Session" && name == "model_run";
  if (event.name && !is_node && !is_run) return true;
  if (!event.name || !event.start || !event.duration || (is_node && !event.args)) {
    ++skipped_;
  } else if (is_node) {
    AddNode(name, *event.args, {event.thread, *event.start, *event.duration});
  } else {
    AddRun({event.thread, *event.start, *event.duration});
  }
  return true;
}

// WebGPU's events are named NODE&TYPE&PROGRAM. CUDA's and ROCm's follow the node that launched
// them, which newer releases also name (gpu_profiler_common.h).
void OnnxRuntimeEvents::AddKernel(const TraceEvent& event) {
  if (!event.name || !event.start || !event.duration || !event.args) return;
  std::string_view name = *event.name;
  std::string_view type = name;
  if (event.category == "Api") {
    // ROCm lists the host's calls of its API in this category too.
    if (StringMember(*event.args, "cache_key").empty()) return;
    const std::vector<std::string_view> parts = absl::StrSplit(name, '&');
    if (parts.size() >= 3) {
      type = parts[parts.size() - 2];
      name = name.substr(0, name.size() - type.size() - parts.back().size() - 2);
    }
  } else if (const std::string_view op = StringMember(*event.args, "op_name");
             !op.empty() && !name.starts_with("Memcpy")) {
    type = op;
    name = absl::StripSuffix(StringMember(*event.args, "parent_name"), "_kernel_time");
    if (name.empty() && has_nodes()) name = nodes_.entries()[last_call_.node].name;
  }
  const std::optional<size_t> kernel = kernels_.FindOrAdd(name, type, "", "kernels");
  if (!kernel) return;
  if (*kernel == kernel_times_.size()) kernel_times_.emplace_back();
  NodeTimes& times = kernel_times_[*kernel];
  ++times.calls;
  times.total += *event.duration;
  if (runs_ == 0 || *event.start < warm_up_end_) times.in_first_run += *event.duration;
}

void OnnxRuntimeEvents::AddNode(std::string_view name, simdjson::dom::object args,
                                const Run& span) {
  std::string_view type;
  std::string_view provider;
  std::string_view index;
  for (const auto [key, value] : args) {
    const auto text = [element = value] {
      std::string_view found;
      return element.get(found) ? std::string_view() : found;
    };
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
  // The device may still work on the first run after that has returned.
  if (runs_ <= 2) warm_up_end_ = std::max(first_run_.start + first_run_.duration, run.start);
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
  const auto cost_of = [&](const NodeTimes& times) {
    const double unfinished = runs > 0 && times.last_run >= runs ? times.in_last_run : 0;
    has_unfinished_run |= unfinished > 0;
    Cost cost{.per_run = mean_seconds(times.total - unfinished, times.in_first_run),
              .total = times.total / kMicrosecondsPerSecond,
              .calls = times.calls};
    if (has_warm_up) cost.warm_up = times.in_first_run / kMicrosecondsPerSecond;
    return cost;
  };
  profile.nodes = std::move(nodes_.entries());
  for (size_t i = 0; i < times_.size(); ++i) {
    Entry& node = profile.nodes[i];
    node.place = PlaceOfOnnxNode(node.device, node.type);
    node.cost = cost_of(times_[i]);
  }
  for (size_t i = 0; i < kernel_times_.size(); ++i)
    kernels_.entries()[i].cost = cost_of(kernel_times_[i]);
  if (std::ranges::any_of(profile.nodes, ProviderFusesNodes, &Entry::device)) {
    profile.model_nodes = {.on_cpu = CountNodes(profile.nodes).on_cpu};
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
  // The device's events may come last, so a cut file may have only some of them.
  if (!kernel_times_.empty() && !damage.cut_off) {
    UseDeviceTimes(std::move(kernels_.entries()), profile);
  } else if (std::ranges::any_of(profile.nodes, ProviderQueuesWork, &Entry::device)) {
    profile.device_time_missing = true;
    profile.notes.emplace_back(
        "GPU providers queue their work, so a node's time may cover only the queueing, and the "
        "wait may appear in a later node.");
  }
  return profile;
}

}  // namespace accelstat::profiles
