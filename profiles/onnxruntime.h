// Parses the events that ONNX Runtime writes with `enable_profiling` (core/common/profiler.cc).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "profiles/json_records.h"
#include "profiles/node_table.h"
#include "profiles/profile.h"
#include "profiles/self_time.h"
#include "profiles/trace_event.h"

namespace accelstat::profiles {

// Older releases list events by end time, so a run follows its nodes. Newer releases list them by
// start time. All times in this class are in microseconds.
class OnnxRuntimeEvents {
 public:
  OnnxRuntimeEvents() = default;
  OnnxRuntimeEvents(const OnnxRuntimeEvents&) = delete;
  OnnxRuntimeEvents& operator=(const OnnxRuntimeEvents&) = delete;

  // Returns false if `event` is not an ONNX Runtime event.
  bool Read(const TraceEvent& event);

  bool has_nodes() const { return !times_.empty(); }
  absl::Status status() const { return nodes_.status().ok() ? kernels_.status() : nodes_.status(); }

  // Has the same contract as LineFormat::Finish().
  absl::StatusOr<Profile> Finish(const JsonRecords::Damage& damage);

 private:
  struct NodeTimes {
    double total = 0;
    double in_first_run = 0;
    double in_last_run = 0;  // The last run may turn out to be unfinished.
    uint64_t last_run = 0;
    uint64_t calls = 0;
  };
  struct Run {
    SelfTime::ThreadId thread;
    double start = 0;
    double duration = 0;
  };

  void AddNode(std::string_view name, simdjson::dom::object args, const Run& span);
  void AddRun(const Run& run);
  void AddKernel(const TraceEvent& event);
  void AddSelfTime(const Call& call, double self_time);

  NodeTable nodes_;
  std::vector<NodeTimes> times_;
  NodeTable kernels_;  // The work that the device itself timed, by the node that launched it.
  std::vector<NodeTimes> kernel_times_;
  SelfTime self_time_{[this](const Call& call, double time) { AddSelfTime(call, time); }};
  uint64_t events_ = 0;
  uint64_t skipped_ = 0;

  uint64_t runs_ = 0;
  Run first_run_;
  Run last_run_;
  double warm_up_end_ = 0;
  double all_runs_ = 0;
  double runs_end_ = 0;
  bool first_run_overlaps_ = false;

  Call last_call_;
  bool runs_follow_nodes_ = false;
};

}  // namespace accelstat::profiles
