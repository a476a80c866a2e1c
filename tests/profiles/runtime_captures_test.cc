// What today's runtimes write. The expected values are those of SOURCES.md beside the files.

#include <string>

#include "gmock/gmock.h"
#include "profiles/shares.h"
#include "tests/profiles/reading.h"
#include "tests/support/captures.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

Profile ReadRuntimeFile(const std::string& name) { return ReadValid(Capture("runtimes/" + name)); }

// The cost of a run that shares are taken of.
double ListedCost(const Profile& profile) {
  double sum = 0;
  for (const Entry& entry : profile.devices)
    sum += OverlapsDevice(entry.place) ? 0 : entry.cost.per_run;
  return sum;
}

double ShareOfType(const Profile& profile, std::string_view type) {
  return EntryOf(profile.types, type).cost.per_run / ListedCost(profile);
}

double ShareOnCpu(const Profile& profile) { return CpuShareOf(profile).value_or(CpuShare{-1}).cpu; }

TEST(RuntimeCaptures, OnnxRuntimeOnAGpuHasTheGpusOwnTimes) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("ort-1.30.0-webgpu-mixed.json");
  EXPECT_EQ(profile.runs, 4);
  EXPECT_NEAR(profile.run_seconds.value_or(0), 90.9e-3, 0.05e-3);
  EXPECT_NEAR(EntryOf(profile.types, "MatMul", Place::kAccelerator).cost.per_run, 88.98e-3, 5e-6);
  EXPECT_NEAR(EntryOf(profile.nodes, "mm1").cost.per_run, 44.86e-3, 5e-6);
  EXPECT_NEAR(EntryOf(profile.nodes, "mm2").cost.per_run, 44.12e-3, 5e-6);
  EXPECT_NEAR(ShareOfType(profile, "MatMul"), 88.98 / 90.9, 0.001);
  EXPECT_EQ(ModelNodesOf(profile), "2 of 4");
  EXPECT_EQ(EntryOf(profile.types, "MemcpyFromHost").place, Place::kCopy);
  EXPECT_EQ(EntryOf(profile.types, "MemcpyToHost").place, Place::kWait);
}

TEST(RuntimeCaptures, OnnxRuntimeLogsMissingKernels) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("ort-1.30.0-webgpu-verbose.log");
  EXPECT_EQ(ModelNodesOf(profile), "2 of 4");
  EXPECT_EQ(EntryOf(profile.devices, "WebGpuExecutionProvider", Place::kAccelerator).nodes, 2);
  EXPECT_EQ(EntryOf(profile.devices, "WebGpuExecutionProvider", Place::kCopy).nodes, 2);
  EXPECT_EQ(ReasonsOf(profile),
            "Hardmax|hardmax|webgpu has no kernel for it\n"
            "Softsign|softsign|webgpu has no kernel for it\n");
}

TEST(RuntimeCaptures, OnnxRuntimeLogsAMissingProvider) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("ort-1.24.2-provider-missing-verbose.log");
  EXPECT_EQ(ModelNodesOf(profile), "9 of 9");
  EXPECT_EQ(ReasonsOf(profile),
            "||OpenVINOExecutionProvider is not in this build of ONNX Runtime\n");
  EXPECT_THAT(AdviceOf(profile), HasSubstr("get_available_providers"));
}

TEST(RuntimeCaptures, OnnxRuntimeSessions) {
  NEEDS_CAPTURES();
  const Profile model = ReadRuntimeFile("ort-two-sessions/model_2026-12-29_01-46-27.json");
  EXPECT_EQ(model.runs, 9);
  EXPECT_MICROSECONDS(model.warm_up_seconds.value_or(0) + 8 * model.run_seconds.value_or(0), 19684);
  const Profile decoder =
      ReadRuntimeFile("ort-two-sessions/model_decoder_2026-12-29_01-46-27.json");
  EXPECT_EQ(decoder.runs, 3);
  EXPECT_MICROSECONDS(decoder.warm_up_seconds.value_or(0) + 2 * decoder.run_seconds.value_or(0),
                      247);
}

TEST(RuntimeCaptures, OpenVinoOnTheCpu) {
  NEEDS_CAPTURES();
  for (const char* name :
       {"openvino-2026.4-profiling-info.json", "openvino-2026.4-cpu-counters.csv"}) {
    SCOPED_TRACE(name);
    const Profile profile = ReadRuntimeFile(name);
    EXPECT_EQ(ModelNodesOf(profile), "9 of 9");
    EXPECT_MICROSECONDS(ListedCost(profile), 1243);
    EXPECT_EQ(EntryOf(profile.types, "Convolution").nodes, 2);
    EXPECT_MICROSECONDS(EntryOf(profile.types, "Convolution").cost.per_run, 672);
  }
  const Profile console = ReadRuntimeFile("constructed/openvino-pc.log");
  EXPECT_EQ(ModelNodesOf(console), "2 of 2");
  EXPECT_MICROSECONDS(ListedCost(console), 2000);
  EXPECT_NEAR(ShareOfType(console, "Convolution"), 0.75, 1e-9);
}

TEST(RuntimeCaptures, PyTorchTraceAndTableAgree) {
  NEEDS_CAPTURES();
  for (const char* name : {"torch-2.10-trace.json", "torch-2.10-table.txt"}) {
    SCOPED_TRACE(name);
    const Profile profile = ReadRuntimeFile(name);
    EXPECT_EQ(profile.runs, 3);
    EXPECT_EQ(ShareOnCpu(profile), 1);
    EXPECT_NEAR(3 * ListedCost(profile), 77.038e-3, 3e-6);
    EXPECT_NEAR(EntryOf(profile.types, "aten::mkldnn_convolution").cost.total.value_or(0),
                38.827e-3, 1e-6);
    EXPECT_NEAR(ShareOfType(profile, "aten::mkldnn_convolution"), 0.5040, 1e-4);
  }
}

TEST(RuntimeCaptures, LlamaCpp) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("llama.cpp-9222-cpu.log");
  EXPECT_EQ(ModelNodesOf(profile), "5 of 5");
  EXPECT_EQ(EntryOf(profile.nodes, "layers 0 to 4").device, "CPU");
  ASSERT_EQ(profile.buffers.size(), 3);
  EXPECT_EQ(profile.buffers.back().purpose, "model");
  EXPECT_DOUBLE_EQ(profile.buffers.back().bytes, 10.51 * 1024 * 1024);
  EXPECT_EQ(NotesOf(profile), "");  // The trial load, which allocates nothing, is no second model.
}

TEST(RuntimeCaptures, LiteRtCountsTheCallsOfAllRuns) {
  NEEDS_CAPTURES();
  const Profile cpu = ReadRuntimeFile("constructed/litert2-cpu.log");
  EXPECT_EQ(ShareOnCpu(cpu), 1);
  EXPECT_EQ(cpu.runs, 40);
  EXPECT_MICROSECONDS(cpu.run_seconds, 200'000 / 40.0);
  EXPECT_MICROSECONDS(EntryOf(cpu.devices, "XNNPACK").cost.total, 180'000);
  const Profile gpu = ReadRuntimeFile("constructed/litert2-gpu.log");
  EXPECT_EQ(ShareOnCpu(gpu), 0);
  EXPECT_EQ(gpu.runs, 50);
  EXPECT_MICROSECONDS(gpu.run_seconds, 4000);
  EXPECT_MICROSECONDS(EntryOf(gpu.devices, "LITERT_CL", Place::kAccelerator).cost.per_run, 3600);
  EXPECT_MICROSECONDS(EntryOf(gpu.devices, "LITERT_CL", Place::kCopy).cost.per_run, 400);
}

TEST(RuntimeCaptures, LiteRtSetUpRowsAreNoOperators) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("constructed/litert-setup-rows.log");
  EXPECT_EQ(ModelNodesOf(profile), "1 of 1");
  EXPECT_MICROSECONDS(profile.run_seconds, 1003);
  EXPECT_NEAR(ShareOfType(profile, "Convolution (NHWC, F32) IGEMM"), 0.957, 0.0005);
  for (const char* type :
       {"AllocateTensors", "LiteRT::Run[buffer registration]", "LiteRT::Run[Buffer sync]"}) {
    EXPECT_EQ(EntryOf(profile.types, type).place, Place::kOverhead) << type;
  }
}

TEST(RuntimeCaptures, TfliteRunIsLongerThanItsGpuKernels) {
  NEEDS_CAPTURES();
  const Profile profile = ReadRuntimeFile("constructed/tflite-gpu-run-time.log");
  EXPECT_MICROSECONDS(profile.run_seconds, 12000);
  EXPECT_MICROSECONDS(
      EntryOf(profile.devices, "TfLiteGpuDelegateV2", Place::kAccelerator).cost.per_run, 2000);
}

TEST(RuntimeCaptures, SurviveChunkingAndDamage) {
  NEEDS_CAPTURES();
  for (const std::string name :
       {"ort-1.30.0-webgpu-mixed.json", "openvino-2026.4-profiling-info.json",
        "torch-2.10-trace.json", "torch-2.10-table.txt", "constructed/litert2-cpu.log",
        "constructed/litert-setup-rows.log", "constructed/tflite-gpu-run-time.log",
        "constructed/openvino-pc.log"}) {
    SCOPED_TRACE(name);
    const std::string text = Capture("runtimes/" + name);
    ExpectRobust(text, text.size() / 50);
  }
}

}  // namespace
}  // namespace accelstat::profiles
