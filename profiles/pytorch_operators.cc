#include "profiles/pytorch_operators.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace accelstat::profiles {
namespace {

using TorchKind = TorchOperator::Kind;

// Returns the device that an operator's name proves (native_functions.yaml), or "".
std::string_view BackendOf(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {"::_mps_", "MPS"},       {"::mps_", "MPS"},           {"_for_mps", "MPS"},
      {"lstm_mps", "MPS"},      {"cudnn_conv", "CUDA"},      {"cudnn_batch_norm", "CUDA"},
      {"::_cudnn_rnn", "CUDA"}, {"cudnn_attention", "CUDA"}, {"::miopen_", "ROCm"},
      {"::mkldnn_", "CPU"},     {"_for_cpu", "CPU"},         {"_nnpack_spatial", "CPU"}};
  for (const auto& [mark, device] : kMarks) {
    if (absl::StrContains(name, mark)) return device;
  }
  return "";
}

// Returns false for views, allocations and wrappers. They run on the host wherever the tensors are,
// so they are no fallback.
bool Computes(const TorchOperator& op) {
  constexpr std::string_view kBookkeeping[] = {"_has_compatible_shallow_copy_type",
                                               "_local_scalar_dense",
                                               "_nnz",
                                               "_reshape_alias",
                                               "_to_copy",
                                               "_unsafe_view",
                                               "alias",
                                               "as_strided",
                                               "broadcast_tensors",
                                               "broadcast_to",
                                               "chunk",
                                               "contiguous",
                                               "detach",
                                               "dropout",
                                               "empty",
                                               "empty_like",
                                               "empty_strided",
                                               "expand",
                                               "expand_as",
                                               "feature_dropout",
                                               "flatten",
                                               "is_nonzero",
                                               "is_pinned",
                                               "is_same_size",
                                               "item",
                                               "lift_fresh",
                                               "movedim",
                                               "narrow",
                                               "new_empty",
                                               "new_empty_strided",
                                               "numpy_T",
                                               "permute",
                                               "record_stream",
                                               "reshape",
                                               "reshape_as",
                                               "resize",
                                               "resolve_conj",
                                               "resolve_neg",
                                               "result_type",
                                               "select",
                                               "set",
                                               "slice",
                                               "split",
                                               "split_with_sizes",
                                               "squeeze",
                                               "t",
                                               "to",
                                               "transpose",
                                               "type_as",
                                               "unbind",
                                               "unflatten",
                                               "unfold",
                                               "unsqueeze",
                                               "view",
                                               "view_as",
                                               "view_as_complex",
                                               "view_as_real"};
  std::string_view name = op.name;
  if (op.kind != TorchKind::kOperator) return false;
  if (absl::ConsumePrefix(&name, "aten::"))
    return !absl::c_linear_search(kBookkeeping, absl::StripSuffix(name, "_"));
  return absl::StrContains(name, "::") && !absl::StrContains(name, "autograd::") &&
         !name.starts_with("profiler::");
}

bool Waits(const TorchOperator& op) {
  if (op.name == "aten::_to_cpu") return true;
  return op.kind == TorchKind::kDriver &&
         (absl::StrContains(op.name, "Synchronize") || absl::StrContains(op.name, "Memcpy") ||
          op.name == "urEventWait" || op.name == "urQueueFinish");
}

class TorchEntries {
 public:
  TorchEntries(const TorchSums& sums, Profile& profile) : sums_(sums), profile_(profile) {}

  // The profiler timed the device's work.
  void AddWithDeviceTimes() {
    const std::string device = sums_.device.empty() ? "GPU" : sums_.device;
    for (const TorchOperator& op : sums_.operators) {
      Add(op, op.device, device, op.kind == TorchKind::kCopy ? Place::kCopy : Place::kAccelerator);
      TorchTime host = op.launching;
      TorchTime on_cpu = op.fallback;
      if (Computes(op) && !sums_.kernels_linked) {
        Add(op, op.alone, "", Place::kUnknown);
      } else {
        TorchTime& sum = Computes(op) ? on_cpu : host;
        sum = {sum.microseconds + op.alone.microseconds, sum.calls + op.alone.calls};
      }
      Add(op, on_cpu, "CPU", Place::kCpu);
      Add(op, host, "host", Waits(op) ? Place::kWait : Place::kLaunch);
    }
    if (!sums_.kernels_linked) {
      profile_.notes.emplace_back(
          "The kernels could not be matched to the operators that launched them, so where an "
          "operator ran is unknown.");
    }
  }

  // Work was queued for a device, which may be unnamed, but only the host was timed.
  void AddQueued(const std::string& device) {
    for (const TorchOperator& op : sums_.operators) {
      const std::string_view backend = BackendOf(op.name);
      Add(op, op.fallback, "CPU", Place::kCpu);
      Add(op, op.launching, "host", Place::kWait);
      if (backend == "CPU") {
        Add(op, op.alone, backend, Place::kCpu);
      } else if (!backend.empty()) {
        Add(op, op.alone, backend, Place::kAccelerator);
      } else if (Computes(op)) {
        Add(op, op.alone, device, Place::kUnknown);
      } else {
        Add(op, op.alone, "host", Waits(op) ? Place::kWait : Place::kOverhead);
      }
    }
    profile_.device_time_missing = true;
    profile_.notes.emplace_back(device == "MPS" ? "PyTorch does not time the work of MPS, so these "
                                                  "times cover only the queueing and the waits."
                                                : "The profile has no device times, so these times "
                                                  "may cover only the queueing. Add the "
                                                  "device to the profiler's activities, or pass "
                                                  "--profile_device=CPU if no GPU was used.");
  }

  void AddOnCpu(std::string_view cpu) {
    for (const TorchOperator& op : sums_.operators) {
      const bool is_operator = op.kind == TorchKind::kOperator;
      Add(op, op.alone, is_operator ? cpu : "host", is_operator ? Place::kCpu : Place::kOverhead);
    }
  }

 private:
  void Add(const TorchOperator& op, const TorchTime& time, std::string_view device, Place place) {
    if (time.calls == 0 && time.microseconds == 0) return;
    const double seconds = time.microseconds / 1e6;
    Entry entry{.name = op.name,
                .type = op.name,
                .device = std::string(device),
                .place = place,
                .cost = {.per_run = seconds / static_cast<double>(sums_.runs.value_or(1)),
                         .total = seconds}};
    if (time.calls > 0) entry.cost.calls = time.calls;
    profile_.nodes.push_back(std::move(entry));
  }

  const TorchSums& sums_;
  Profile& profile_;
};

}  // namespace

Profile TorchProfile(const TorchSums& sums, std::string_view named_device) {
  bool has_device_times = false;
  bool has_fallback = false;
  bool cpu_is_proven = false;
  std::string device;
  for (const TorchOperator& op : sums.operators) {
    has_device_times |= op.device.calls > 0 || op.device.microseconds > 0;
    has_fallback |= op.name == "aten::_to_cpu";
    const std::string_view backend = BackendOf(op.name);
    cpu_is_proven |= backend == "CPU";
    if (!backend.empty() && backend != "CPU") device = backend;
  }
  const std::string named = absl::AsciiStrToUpper(named_device);
  // A profiler that watched the GPU and saw no work proves that the CPU did it all.
  cpu_is_proven |= named == "CPU" || !sums.device.empty();
  if (device.empty() && named != "CPU" && sums.device.empty()) device = named;

  Profile profile{.format = "pytorch", .runs = sums.runs};
  TorchEntries entries(sums, profile);
  if (has_device_times) {
    entries.AddWithDeviceTimes();
  } else if (!device.empty() || has_fallback || (sums.gpu_untraced && !cpu_is_proven)) {
    entries.AddQueued(device);
  } else {
    entries.AddOnCpu(cpu_is_proven ? "CPU" : kAssumedCpu);
    if (!cpu_is_proven) {
      profile.notes.emplace_back(
          "The profile shows no device. PyTorch never records MPS, and records CUDA and XPU only "
          "if "
          "asked. Say where the tensors were with --profile_device, such as CPU or MPS.");
    }
  }
  if (sums.run_microseconds) profile.run_seconds = *sums.run_microseconds / 1e6;
  if (sums.runs > 1) {
    profile.notes.emplace_back(
        "As in PyTorch's own table, the times include the first run, which may be a warm-up.");
  }
  return profile;
}

}  // namespace accelstat::profiles
