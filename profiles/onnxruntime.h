// The events that ONNX Runtime writes with `enable_profiling` (core/common/profiler.cc).
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "profiles/json_records.h"
#include "profiles/node_table.h"
#include "profiles/own_time.h"
#include "profiles/profile.h"

namespace accelstat::profiles {

// Older releases list the events by their ends, so a run follows its nodes. Newer ones sort them by
// their starts. All times in here are microseconds.
class OnnxRuntimeEvents {
 public:
  OnnxRuntimeEvents();
  OnnxRuntimeEvents(const OnnxRuntimeEvents&) = delete;
  OnnxRuntimeEvents& operator=(const OnnxRuntimeEvents&) = delete;

  // False if `event` is none of ONNX Runtime's.
  bool Read(simdjson::dom::object event);

  bool has_nodes() const { return !times_.empty(); }
  absl::Status status() const { return nodes_.status(); }

  // As Format::Finish.
  absl::StatusOr<Profile> Finish(const JsonRecords::Damage& damage);

 private:
  struct NodeTimes {
    double total = 0;
    double in_first_run = 0;
    double in_last_run = 0;  // Which may turn out to be unfinished.
    uint64_t last_run = 0;
    uint64_t calls = 0;
  };
  struct Run {
    OwnTime::ThreadId thread;
    double start = 0;
    double duration = 0;
  };

  void AddNode(std::string_view name, simdjson::dom::object args, const Run& span);
  void AddRun(const Run& run);
  void AddOwnTime(const Call& call, double own);

  NodeTable nodes_;
  std::vector<NodeTimes> times_;
  OwnTime own_time_;
  uint64_t events_ = 0;
  uint64_t skipped_ = 0;

  uint64_t runs_ = 0;
  Run first_run_;
  Run last_run_;
  double all_runs_ = 0;
  double runs_end_ = 0;
  bool first_run_overlaps_ = false;

  Call last_call_;
  bool runs_follow_nodes_ = false;
};

}  // namespace accelstat::profiles
