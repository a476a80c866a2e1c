#include "profiles/pytorch_trace.h"

#include <algorithm>
#include <tuple>

#include "profiles/lines.h"

namespace accelstat::profiles {
namespace {

using Kind = TorchOperator::Kind;

constexpr std::string_view kProfilerStep = "ProfilerStep*";

struct TorchCategory {
  std::string_view name;
  Kind kind;
  std::string_view device;
};

// From Kineto's ActivityType.h. ROCm uses CUDA's categories.
constexpr TorchCategory kTorchCategories[] = {
    {"cpu_op", Kind::kOperator, ""},         {"user_annotation", Kind::kBlock, ""},
    {"cuda_runtime", Kind::kDriver, "CUDA"}, {"cuda_driver", Kind::kDriver, "CUDA"},
    {"xpu_runtime", Kind::kDriver, "XPU"},   {"xpu_driver", Kind::kDriver, "XPU"},
    {"mtia_runtime", Kind::kDriver, "MTIA"}, {"mtia_ccp_events", Kind::kKernel, ""},
    {"kernel", Kind::kKernel, ""},           {"gpu_memset", Kind::kKernel, ""},
    {"gpu_memcpy", Kind::kCopy, ""}};

// Older releases have these names, which other programs use too.
constexpr std::pair<std::string_view, std::string_view> kOldTorchCategories[] = {
    {"Runtime", "cuda_runtime"},
    {"Kernel", "kernel"},
    {"Memset", "gpu_memset"},
    {"Memcpy", "gpu_memcpy"}};

uint32_t CorrelationOf(const TraceEvent& event) {
  uint64_t number = 0;
  if (!event.args || (*event.args)["correlation"].get(number)) return 0;
  return static_cast<uint32_t>(number);
}

std::string_view CategoryOf(const TraceEvent& event) {
  for (const auto& [old, current] : kOldTorchCategories) {
    if (event.category == old && CorrelationOf(event) != 0) return current;
  }
  return event.category;
}

void AddCall(TorchTime& time, double microseconds, bool counts = true) {
  time.microseconds += microseconds;
  time.calls += counts ? 1 : 0;
}

}  // namespace

bool TorchTrace::Read(const TraceEvent& event, simdjson::dom::object object) {
  const auto* const category =
      std::ranges::find(kTorchCategories, CategoryOf(event), &TorchCategory::name);
  if (category == std::end(kTorchCategories)) {
    const bool describes_gpu = event.category.empty() && !object["totalGlobalMem"].error();
    has_gpu_ |= describes_gpu;
    return describes_gpu;
  }
  if (!event.name || !event.start || !event.duration) {
    ++skipped_;
    return true;
  }
  const bool is_step = event.name->starts_with("ProfilerStep#");
  const std::optional<uint32_t> op = is_step ? OperatorNamed(kProfilerStep, Kind::kBlock)
                                             : OperatorNamed(*event.name, category->kind);
  if (!op) return true;
  if (!category->device.empty() && sums_.device.empty()) {
    sums_.device = event.name->starts_with("hip") ? "ROCm" : category->device;
  }
  if (category->kind == Kind::kKernel || category->kind == Kind::kCopy) {
    kernels_.push_back({CorrelationOf(event), *op, *event.duration});
  } else {
    constexpr size_t kMaxTorchThreads = 16'384;
    if (threads_.size() >= kMaxTorchThreads && !threads_.contains(event.thread)) {
      ++skipped_;
      return true;
    }
    has_calls_ = true;
    threads_[event.thread].calls.push_back(
        {*event.start, *event.start + *event.duration, *op,
         category->kind == Kind::kDriver ? CorrelationOf(event) : 0});
  }
  if (++kept_ > max_calls_) {
    overflowed_ = true;
    SumCalls();
  }
  return true;
}

std::optional<uint32_t> TorchTrace::OperatorNamed(std::string_view name, Kind kind) {
  const char tag = static_cast<char>(kind);
  const std::optional<size_t> number = names_.FindOrAdd(name, "", "", {&tag, 1});
  if (!number) return std::nullopt;
  if (*number == sums_.operators.size()) {
    sums_.operators.push_back({.name = std::string(name.empty() ? "unknown" : name), .kind = kind});
  }
  return static_cast<uint32_t>(*number);
}

bool TorchTrace::IsAten(const HostCall& call) const {
  return sums_.operators[call.op].name.starts_with("aten::");
}

void TorchTrace::SumCalls() {
  std::ranges::sort(kernels_, {}, &Kernel::correlation);
  const auto outer_first = [](const HostCall& a, const HostCall& b) {
    return std::tie(a.start, b.end, a.correlation) < std::tie(b.start, a.end, b.correlation);
  };
  for (auto& [id, thread] : threads_) {
    if (!std::ranges::is_sorted(thread.calls, outer_first))
      std::ranges::sort(thread.calls, outer_first);
    // After an overflow, calls that start before the open ones would close those too early.
    if (!thread.open.empty()) {
      const double now = thread.open.back().call.start;
      std::rotate(thread.calls.begin(),
                  std::ranges::lower_bound(thread.calls, now, {}, &HostCall::start),
                  thread.calls.end());
    }
    for (const HostCall& call : thread.calls) Open(thread, call);
    thread.calls.clear();
  }
  for (const Kernel& kernel : kernels_) AddCall(sums_.operators[kernel.op].device, kernel.duration);
  kernels_.clear();
  kept_ = 0;
}

void TorchTrace::Open(Thread& thread, HostCall call) {
  constexpr size_t kMaxDepth = 1'000;
  // A call starts before an open one only after an overflow.
  while (!thread.open.empty() &&
         (thread.open.back().call.end <= call.start || thread.open.back().call.start > call.start ||
          thread.open.size() >= kMaxDepth)) {
    Close(thread);
  }
  bool is_repeat = false;
  if (!thread.open.empty()) {
    OpenCall& parent = thread.open.back();
    // Clocks are rounded, and a block may end on another thread.
    call.end = std::min(call.end, parent.call.end);
    parent.self_time -= call.end - call.start;
    is_repeat = parent.call.op == call.op;
  }
  if (IsAten(call)) ++thread.open_operators;
  thread.open.push_back({.call = call, .self_time = call.end - call.start, .is_repeat = is_repeat});
  if (call.correlation != 0) LinkKernels(thread, call.correlation);
}

void TorchTrace::LinkKernels(Thread& thread, uint32_t correlation) {
  const auto launcher = std::find_if(
      thread.open.rbegin(), thread.open.rend(),
      [&](const OpenCall& open) { return sums_.operators[open.call.op].kind != Kind::kDriver; });
  if (launcher == thread.open.rend()) return;
  for (auto kernel = std::ranges::lower_bound(kernels_, correlation, {}, &Kernel::correlation);
       kernel != kernels_.end() && kernel->correlation == correlation; ++kernel) {
    has_linked_kernel_ = launcher->launched = true;
    // A block's name says less about a kernel than the kernel's own.
    if (sums_.operators[kernel->op].kind == Kind::kKernel &&
        sums_.operators[launcher->call.op].kind == Kind::kOperator) {
      kernel->op = launcher->call.op;
    }
  }
}

void TorchTrace::Close(Thread& thread) {
  OpenCall ended = thread.open.back();
  thread.open.pop_back();
  const TorchOperator& op = sums_.operators[ended.call.op];
  // PyTorch's cpu_fallback() starts by calling this, and then computes in the operator's own time.
  const bool fetches_inputs = op.name == "aten::_to_cpu";
  ended.has_operators |= op.kind == Kind::kOperator;
  ended.launched |= fetches_inputs;
  if (!thread.open.empty()) {
    OpenCall& parent = thread.open.back();
    parent.has_operators |= ended.has_operators;
    parent.launched |= ended.launched;
    parent.falls_back |= fetches_inputs;
  } else if (op.kind == Kind::kBlock && ended.has_operators) {
    Blocks& blocks = outermost_blocks_[ended.call.op];
    ++blocks.count;
    blocks.duration += ended.call.end - ended.call.start;
  } else {
    has_operator_outside_blocks_ |= ended.has_operators;
  }

  // A call that launched nothing, within an operator that did, only prepares that work.
  constexpr size_t kMaxInnerCalls = 100'000;
  if (IsAten(ended.call)) --thread.open_operators;
  if (thread.open_operators > 0 && thread.inner.size() < kMaxInnerCalls)
    return thread.inner.push_back(ended);
  Count(ended, ended);
  if (thread.open_operators > 0) return;
  for (const OpenCall& inner : thread.inner) Count(inner, ended);
  thread.inner.clear();
}

void TorchTrace::Count(const OpenCall& call, const OpenCall& outer) {
  TorchOperator& op = sums_.operators[call.call.op];
  const bool launches = outer.launched && op.kind == Kind::kOperator;
  AddCall(call.falls_back ? op.fallback
          : launches      ? op.launching
                          : op.alone,
          std::max(call.self_time, 0.0), !call.is_repeat);
}

// The runs are the profiler's steps, or else the blocks of one name that hold all operators.
void TorchTrace::CountRuns() {
  for (const auto& [op, blocks] : outermost_blocks_) {
    const bool is_step = sums_.operators[op].name == kProfilerStep;
    if (!is_step && (outermost_blocks_.size() > 1 || has_operator_outside_blocks_)) continue;
    sums_.runs = blocks.count;
    // A block may end before the device has done its work.
    if (is_step || !has_linked_kernel_)
      sums_.run_microseconds = blocks.duration / static_cast<double>(blocks.count);
  }
}

absl::StatusOr<Profile> TorchTrace::Finish(const JsonRecords::Damage& damage,
                                           std::string_view named_device) {
  if (!has_calls_) return absl::NotFoundError("");
  SumCalls();
  for (auto& [id, thread] : threads_) {
    while (!thread.open.empty()) Close(thread);
  }
  CountRuns();
  sums_.kernels_linked = has_linked_kernel_ && !overflowed_ && !damage.cut_off;
  // The device's events come last, so a cut may have taken them.
  if (damage.cut_off && !has_linked_kernel_) sums_.device.clear();
  sums_.gpu_untraced = has_gpu_ && sums_.device.empty();
  Profile profile = TorchProfile(sums_, named_device);
  profile.skipped = damage.skipped + skipped_;
  if (damage.cut_off) profile.notes.emplace_back(kEndsEarlyNote);
  return profile;
}

}  // namespace accelstat::profiles
