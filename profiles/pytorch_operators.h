// Decides where PyTorch's operators ran, from the sums that its trace and its table both give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiles/profile.h"

namespace accelstat::profiles {

struct TorchTime {
  double microseconds = 0;
  uint64_t calls = 0;
};

// All calls of one name. Host times are self times.
struct TorchOperator {
  enum class Kind {
    kOperator,
    kBlock,   // A `record_function` block, or a step of the profiler.
    kDriver,  // A call of the device's API, such as cudaLaunchKernel.
    kKernel,  // Device work that no operator is known to have launched.
    kCopy,    // A transfer, timed on the device.
  };

  std::string name;
  Kind kind = Kind::kOperator;
  TorchTime alone;      // On the host, in calls that gave the device no work.
  TorchTime launching;  // On the host, in calls that did.
  TorchTime fallback;  // On the host, in calls that moved their inputs to the CPU to compute there.
  TorchTime device;
};

struct TorchSums {
  std::vector<TorchOperator> operators;
  std::string device;          // Such as CUDA or XPU, if the file names it.
  bool gpu_untraced = false;   // The machine has a GPU, and the profiler did not watch it.
  bool kernels_linked = true;  // False if `alone` may include calls that launched kernels.
  std::optional<uint64_t> runs;
  std::optional<double> run_microseconds;
};

// `named_device` is the user's word on where the tensors were, and may be empty.
Profile TorchProfile(const TorchSums& sums, std::string_view named_device);

}  // namespace accelstat::profiles
