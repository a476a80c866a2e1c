#include "profiles/onnxruntime_providers.h"

#include <span>

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"

namespace accelstat::profiles {
namespace {

// From include/onnxruntime/core/graph/constants.h, plus MediaTek's provider.
constexpr std::string_view kCpuProviders[] = {"CPU", "Xnnpack", "ACL"};
constexpr std::string_view kNpuProviders[] = {"Rknpu", "VSINPU", "VitisAI", "Neuron"};
constexpr std::string_view kGpuProviders[] = {"CUDA", "CUDANHWC", "ROCM", "WebGpu", "Js"};
constexpr std::string_view kFusingGpuProviders[] = {"Tensorrt", "MIGraphX", "Dml", "CANN"};
// These have their own CPU backend.
constexpr std::string_view kDelegateProviders[] = {"ArmNN", "CoreML", "Dnnl", "Nnapi", "OpenVINO",
                                                   "QNN",   "SNPE",   "Tvm",  "WebNN"};

bool IsOneOf(std::string_view provider, std::span<const std::string_view> names) {
  return absl::c_linear_search(names, absl::StripSuffix(provider, "ExecutionProvider"));
}

}  // namespace

Place PlaceOfOnnxNode(std::string_view provider, std::string_view type) {
  if (type == "MemcpyToHost" || type == "MemcpyFromHost") return Place::kCopy;
  if (IsOneOf(provider, kCpuProviders)) return Place::kCpu;
  if (IsOneOf(provider, kNpuProviders) || ProviderQueuesWork(provider)) return Place::kAccelerator;
  return IsOneOf(provider, kDelegateProviders) ? Place::kDelegate : Place::kUnknown;
}

bool ProviderQueuesWork(std::string_view provider) {
  return IsOneOf(provider, kGpuProviders) || IsOneOf(provider, kFusingGpuProviders);
}

bool ProviderFusesNodes(std::string_view provider) {
  return IsOneOf(provider, kNpuProviders) || IsOneOf(provider, kFusingGpuProviders) ||
         IsOneOf(provider, kDelegateProviders);
}

}  // namespace accelstat::profiles
