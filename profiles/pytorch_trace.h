// Parses the trace that torch.profiler exports (Kineto's output_json.cpp).
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "profiles/json_records.h"
#include "profiles/node_table.h"
#include "profiles/pytorch_operators.h"
#include "profiles/trace_event.h"

namespace accelstat::profiles {

// The trace lists the operators first, and the driver's calls and the kernels after them. A kernel
// shares a correlation number with the driver's call that launched it, and that call lies within
// its operator. ("External id" would be simpler, but many traces hold the correlation number
// there.) So calls are kept until the end, or until there are too many. All times are in
// microseconds.
class TorchTrace {
 public:
  static constexpr size_t kMaxCalls = 3'000'000;

  explicit TorchTrace(size_t max_calls = kMaxCalls) : max_calls_(max_calls) {}

  // Returns false if `object`, from which `event` came, is not part of a PyTorch trace.
  bool Read(const TraceEvent& event, simdjson::dom::object object);

  bool has_calls() const { return has_calls_; }
  absl::Status status() const { return names_.status(); }

  // Has the same contract as LineFormat::Finish().
  absl::StatusOr<Profile> Finish(const JsonRecords::Damage& damage, std::string_view named_device);

 private:
  struct HostCall {
    double start = 0;
    double end = 0;
    uint32_t op = 0;
    uint32_t correlation = 0;
  };
  struct Kernel {
    uint32_t correlation = 0;
    uint32_t op = 0;  // Its own name, until the operator that launched it is found.
    double duration = 0;
  };
  struct OpenCall {
    HostCall call;
    double self_time = 0;
    bool is_repeat = false;  // PyTorch counts a call directly within one of the same name once.
    bool has_operators = false;
    bool launched = false;
    bool falls_back = false;
  };
  struct Thread {
    std::deque<HostCall> calls;   // Not yet summed.
    std::vector<OpenCall> open;   // A stack: each call contains the next.
    std::vector<OpenCall> inner;  // Ended calls within the outermost open ATen operator.
    size_t open_operators = 0;
  };
  struct Blocks {
    uint64_t count = 0;
    double duration = 0;
  };

  std::optional<uint32_t> OperatorNamed(std::string_view name, TorchOperator::Kind kind);
  bool IsAten(const HostCall& call) const;
  void SumCalls();
  void Open(Thread& thread, HostCall call);
  void Close(Thread& thread);
  void LinkKernels(Thread& thread, uint32_t correlation);
  void Count(const OpenCall& call, const OpenCall& outer);
  void CountRuns();

  size_t max_calls_;
  NodeTable names_;
  TorchSums sums_;
  std::map<std::pair<int64_t, int64_t>, Thread> threads_;
  std::deque<Kernel> kernels_;
  size_t kept_ = 0;  // Calls and kernels.
  std::map<uint32_t, Blocks> outermost_blocks_;
  bool has_calls_ = false;
  bool has_gpu_ = false;
  bool overflowed_ = false;
  bool has_operator_outside_blocks_ = false;
  bool has_linked_kernel_ = false;
  uint64_t skipped_ = 0;
};

}  // namespace accelstat::profiles
