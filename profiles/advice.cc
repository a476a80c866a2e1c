#include "profiles/advice.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/match.h"

namespace accelstat::profiles {
namespace {

// A row applies to a profile of its format if a device, a delegate or a reason contains its mark.
struct AdviceRow {
  std::string_view format;
  std::string_view mark;  // Empty if the format is enough.
  std::string_view text;
  std::string_view source;  // Every row needs one. A guess is worse than no advice.
};

constexpr AdviceRow kAdvice[] = {
    {"tensorflow", "",
     "TensorFlow-Metal never uses the Neural Engine. To reach it, convert the model to Core ML.",
     "github.com/hollance/neural-engine, docs/programming-ane.md"},
    {"pytorch", "MPS",
     "PyTorch's MPS runs on the GPU, and never uses the Neural Engine. To reach it, convert the "
     "model to Core ML.",
     "docs.pytorch.org/docs/stable/notes/mps.html; github.com/hollance/neural-engine, "
     "docs/programming-ane.md"},
    {"pytorch", "fell back from the XPU",
     "Set PYTORCH_DEBUG_XPU_FALLBACK=1, and PyTorch names each operator that falls back.",
     "PyTorch's own warning"},
    {"tflite", "NNAPI",
     "NNAPI does not say which chip it chose. To choose one, pass --nnapi_accelerator_name to "
     "benchmark_model.",
     "github.com/tensorflow/tensorflow, tensorflow/lite/tools/delegates/README.md"},
    {"onnxruntime", "NnapiExecutionProvider",
     "NNAPI picks a chip by itself, and does not say which. Use accelstat run to see which device "
     "works.",
     "github.com/tensorflow/tensorflow, tensorflow/lite/tools/delegates/README.md"},
    {"onnxruntime", "CoreMLExecutionProvider",
     "Core ML picks the chip itself. To log its plan, set the provider's options "
     "ModelFormat=MLProgram and ProfileComputePlan=1.",
     "onnxruntime.ai/docs/execution-providers/CoreML-ExecutionProvider.html"},
    {"onnxruntime", "is not in this build",
     "Install a build of ONNX Runtime that has the provider. onnxruntime.get_available_providers() "
     "lists those of this build.",
     "github.com/microsoft/onnxruntime, onnxruntime/python/onnxruntime_inference_collection.py"},
    {"onnxruntime", "CUDAExecutionProvider could not be created",
     "Install the releases of CUDA and cuDNN that this ONNX Runtime requires, where it can find "
     "them.",
     "onnxruntime.ai/docs/execution-providers/CUDA-ExecutionProvider.html#requirements"},
    {"onnxruntime", "deems the CPU faster",
     "ONNX Runtime keeps computations on shapes on the CPU on purpose. Those nodes need no fix.",
     "github.com/microsoft/onnxruntime, onnxruntime/core/framework/fallback_cpu_capability.cc"},
    {"llama.cpp", "llama.cpp found no usable GPU",
     "Check that llama.cpp was built with GPU support. --list-devices shows the devices that it "
     "can use.",
     "llama.cpp's own warning and --help"},
    {"llama.cpp", "Ollama found no usable GPU",
     "Start the server with OLLAMA_DEBUG=1, and it logs why it found no GPU.",
     "github.com/ollama/ollama, docs/troubleshooting.mdx"},
};

bool Applies(const AdviceRow& row, const Profile& profile) {
  const auto marked = [&](const std::string& text) {
    return absl::StrContainsIgnoreCase(text, row.mark);
  };
  return row.format == profile.format &&
         (row.mark.empty() || std::ranges::any_of(profile.devices, marked, &Entry::device) ||
          std::ranges::any_of(profile.coverage, marked, &Coverage::delegate) ||
          std::ranges::any_of(profile.reasons, marked, &Reason::text));
}

}  // namespace

std::vector<Advice> AdviceFor(const Profile& profile) {
  std::vector<Advice> advice;
  for (const AdviceRow& row : kAdvice) {
    if (Applies(row, profile)) advice.push_back({std::string(row.text), std::string(row.source)});
  }
  return advice;
}

}  // namespace accelstat::profiles
