// Constructed log lines, in the words of each runtime's source.

#include <string>

#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

TEST(Reasons, TfliteListsItsUnsupportedOperators) {
  const std::string log =
      "E/tflite  (  123): Following operations are not supported by GPU delegate:\n"
      "E/tflite  (  123): CUSTOM TFLite_Detection_PostProcess: TFLite_Detection_PostProcess\n"
      "E/tflite  (  123): ADD: Max version supported: 2. Requested version 4.\n"
      "E/tflite  (  123): 60 operations will run on the GPU, and the remaining 4 operations will "
      "run on the CPU.\n"
      "NOTE: this line follows the list\n";
  EXPECT_EQ(ReasonsOf(ReadValid(log)),
            "ADD||GPU delegate: Max version supported: 2. Requested version 4\n"
            "TFLite_Detection_PostProcess||GPU delegate: TFLite_Detection_PostProcess\n");
  ExpectRobust(log, 3);
}

TEST(Reasons, OnnxRuntimeLogsANodeOrAProvider) {
  const Profile profile = ReadValid(
      "\x1b[0;93m[I:onnxruntime:, cuda_execution_provider.cc:2517 GetCapability] CUDA kernel not "
      "found "
      "in registries for Op type: NonZero node name: /head/NonZero\x1b[m\n"
      "[I:onnxruntime:, fallback_cpu_capability.cc:162 GetCpuPreferredNodes] ORT optimization- "
      "Force "
      "fallback to CPU execution for node: Gather_5 because the CPU execution path is deemed "
      "faster\n"
      "[W:onnxruntime:Default, onnxruntime_pybind_state.cc:965 CreateExecutionProviderInstance] "
      "Failed "
      "to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*. Please install all "
      "dependencies\n");
  EXPECT_EQ(ReasonsOf(profile),
            "||CUDAExecutionProvider could not be created. Require cuDNN 9.* and CUDA 12.*.\n"
            "|Gather_5|the runtime deems the CPU faster\n"
            "NonZero|/head/NonZero|CUDA has no kernel for it\n");
  EXPECT_THAT(AdviceOf(profile), HasSubstr("CUDA and cuDNN"));
}

TEST(Reasons, AFusedPartitionCountsAsTheNodesThatTheProviderTook) {
  const std::string log =
      "[W:onnxruntime:, coreml_execution_provider.cc:115 GetCapability] CoreMLExecutionProvider::"
      "GetCapability, number of partitions supported by CoreML: 1 number of nodes in the graph: 90 "
      "number of nodes supported by CoreML: 89\n"
      "[V:onnxruntime:, a.cc:1 VerifyEachNodeIsAssignedToAnEp] Node placements\n"
      "[V:onnxruntime:, a.cc:2 VerifyEachNodeIsAssignedToAnEp]  Node(s) placed on "
      "[CoreMLExecutionProvider]. Number of nodes: 1\n"
      "[V:onnxruntime:, a.cc:3 VerifyEachNodeIsAssignedToAnEp]   CoreML_1 (CoreML_1)\n"
      "[V:onnxruntime:, a.cc:2 VerifyEachNodeIsAssignedToAnEp]  Node(s) placed on "
      "[CPUExecutionProvider]. Number of nodes: 1\n"
      "[V:onnxruntime:, a.cc:3 VerifyEachNodeIsAssignedToAnEp]   TopK (top)\n";
  EXPECT_EQ(ModelNodesOf(ReadValid(log)), "1 of 90");
  EXPECT_EQ(ModelNodesOf(ReadValid(log.substr(log.find('\n')))), "1 of -");
  ExpectRobust(log, 3);
}

TEST(Reasons, MetalBackendsNeverUseTheNeuralEngine) {
  const Profile pytorch = ReadValid(
      "a.py:3: UserWarning: The operator 'aten::linalg_qr.out' is not currently supported on the "
      "MPS "
      "backend and will fall back to run on the CPU. This may have performance implications.\n");
  EXPECT_EQ(ReasonsOf(pytorch), "aten::linalg_qr||the MPS backend does not support it\n");
  EXPECT_THAT(AdviceOf(pytorch),
              HasSubstr("MPS runs on the GPU, and never uses the Neural Engine"));
  EXPECT_THAT(AdviceOf(ReadValid("Metal device set to: Apple M2\n")),
              HasSubstr("TensorFlow-Metal never uses the Neural Engine"));
}

TEST(Reasons, TheXpuWarningLacksItsClosingQuote) {
  EXPECT_EQ(ReasonsOf(ReadValid(
                "The operator 'aten::a on the XPU backend is falling back to run on the CPU.\n"
                "The operator 'aten::bon the XPU backend and will fall back to run on the CPU.\n")),
            "aten::a||the XPU backend does not support it\naten::b||the XPU backend does not "
            "support it\n");
}

TEST(Reasons, DoNotHideADamagedTable) {
  EXPECT_THAT(NotesOf(ReadValid("Next operations are not supported by GPU delegate:\nEXP: "
                                "no\n====== Run Order ======\n")),
              HasSubstr("cut off or damaged"));
}

TEST(Reasons, AnUnknownCauseGetsNoAdvice) {
  EXPECT_EQ(
      AdviceOf(ReadValid("webgpu kernel not found in registries for Op type: A node name: a\n")),
      "");
}

}  // namespace
}  // namespace accelstat::profiles
