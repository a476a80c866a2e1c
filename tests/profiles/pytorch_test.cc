// Constructed traces and tables, in the syntax of Kineto's output_json.cpp and profiler_util.py.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "profiles/pytorch_trace.h"
#include "profiles/shares.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

std::string TorchEvent(std::string_view category, std::string_view name, int start, int duration,
                       int correlation = 0) {
  return absl::StrCat("  {\n    \"ph\": \"X\", \"cat\": \"", category, R"(", "name": ")", name,
                      "\", \"pid\": 1, \"tid\": 1,\n    \"ts\": ", start, ", \"dur\": ", duration,
                      ",\n    \"args\": {\n      \"correlation\": ", correlation,
                      "\n    }\n  },\n");
}

std::string TorchTraceOf(const std::string& events, std::string_view devices = "") {
  return absl::StrCat("{\n  \"deviceProperties\": [", devices, "],\n  \"traceEvents\": [\n", events,
                      "  {\n    \"name\": \"Record Window End\", \"ph\": \"i\"\n  }\n  ]\n}\n");
}

// One step: a copy to the GPU, a matrix product on it, an operator on the CPU, and a wait.
std::string CudaStep() {
  return absl::StrCat(
      TorchEvent("user_annotation", "ProfilerStep#3", 0, 2000),
      TorchEvent("cpu_op", "aten::copy_", 10, 60), TorchEvent("cpu_op", "aten::linear", 100, 50),
      TorchEvent("cpu_op", "aten::t", 101, 4), TorchEvent("cpu_op", "aten::addmm", 110, 30),
      TorchEvent("cpu_op", "aten::view", 190, 5),
      TorchEvent("cpu_op", "torchvision::nms", 200, 250),
      TorchEvent("cuda_runtime", "cudaMemcpyAsync", 15, 50, 1),
      TorchEvent("gpu_memcpy", "Memcpy HtoD", 20, 50, 1),
      TorchEvent("cuda_runtime", "cudaLaunchKernel", 120, 10, 2),
      TorchEvent("kernel", "sgemm", 130, 700, 2),
      TorchEvent("cuda_runtime", "cudaDeviceSynchronize", 500, 330, 3));
}

TEST(PyTorchTrace, AnOperatorGetsTheTimeOfItsKernels) {
  const Profile profile = ReadValid(TorchTraceOf(CudaStep()));
  EXPECT_EQ(profile.runs, 1);
  EXPECT_MICROSECONDS(profile.run_seconds, 2000);
  EXPECT_EQ(EntryOf(profile.types, "aten::addmm", Place::kAccelerator).device, "CUDA");
  EXPECT_MICROSECONDS(EntryOf(profile.types, "aten::addmm", Place::kAccelerator).cost.per_run, 700);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "aten::addmm", Place::kLaunch).cost.per_run, 30 - 10);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "Memcpy HtoD", Place::kCopy).cost.per_run, 50);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "host", Place::kWait).cost.per_run, 50 + 330);
  // Views and the wrappers of a launch are no fallback.
  EXPECT_EQ(EntryOf(profile.devices, "CPU").nodes, 1);
  EXPECT_NEAR(CpuShareOf(profile).value_or(CpuShare{}).cpu, 250.0 / (250 + 700 + 50), 1e-9);
  ExpectRobust(TorchTraceOf(CudaStep()), 7);
}

TEST(PyTorchTrace, LayoutAndOlderCategoriesDoNotMatter) {
  const std::string trace = TorchTraceOf(CudaStep());
  for (const std::string& variant : {absl::StrReplaceAll(trace, {{"\n", ""}}),
                                     absl::StrReplaceAll(trace, {{"cuda_runtime", "Runtime"},
                                                                 {"\"kernel", "\"Kernel"},
                                                                 {"gpu_memcpy", "Memcpy"}})}) {
    EXPECT_EQ(Describe(ReadValid(variant)), Describe(ReadValid(trace)));
  }
}

TEST(PyTorchTrace, XpuIsADevice) {
  const Profile profile = ReadValid(
      TorchTraceOf(absl::StrCat(TorchEvent("cpu_op", "aten::mm", 0, 50),
                                TorchEvent("xpu_runtime", "urEnqueueKernelLaunch", 5, 10, 9),
                                TorchEvent("kernel", "gemm_kernel", 20, 400, 9))));
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "XPU", Place::kAccelerator).cost.total, 400);
}

TEST(PyTorchTrace, MpsHasNoDeviceTimesButShowsItsFallback) {
  const Profile profile =
      ReadValid(TorchTraceOf(absl::StrCat(TorchEvent("cpu_op", "aten::_mps_convolution", 0, 50),
                                          TorchEvent("cpu_op", "aten::linalg_qr", 100, 900),
                                          TorchEvent("cpu_op", "aten::_to_cpu", 110, 600))));
  EXPECT_TRUE(profile.device_time_missing);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "MPS", Place::kAccelerator).cost.total, 50);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "aten::linalg_qr", Place::kCpu).cost.total, 300);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "aten::_to_cpu", Place::kWait).cost.total, 600);
  EXPECT_THAT(AdviceOf(profile), HasSubstr("never uses the Neural Engine"));
}

TEST(PyTorchTrace, TheCpuIsOnlyAssumedIfNothingProvesIt) {
  const std::string event = TorchEvent("cpu_op", "aten::addmm", 0, 50);
  EXPECT_EQ(ReadValid(TorchTraceOf(event)).devices.at(0).device, kAssumedCpu);
  EXPECT_EQ(ReadValid(TorchTraceOf(event), {.device = "cpu"}).devices.at(0).device, "CPU");
  EXPECT_EQ(ReadValid(TorchTraceOf(event), {.device = "mps"}).devices.at(0).device, "MPS");
  // The machine has a GPU, which the profiler did not watch.
  const Profile untraced = ReadValid(TorchTraceOf(event, R"({"id": 0, "totalGlobalMem": 1})"));
  EXPECT_EQ(untraced.devices.at(0).place, Place::kUnknown);
}

TEST(PyTorchTrace, ACutBeforeTheKernelsIsNoFallback) {
  const std::string trace = TorchTraceOf(CudaStep(), R"({"id": 0, "totalGlobalMem": 1})");
  const Profile profile = ReadValid(trace.substr(0, trace.find("cudaMemcpyAsync")));
  EXPECT_EQ(CpuShareOf(profile).value_or(CpuShare{1}).cpu, 0);
  EXPECT_THAT(NotesOf(profile), HasSubstr("ends early"));
}

TEST(PyTorchTrace, BeyondTheLimitOfCallsTheTimesHoldAndNoFallbackIsClaimed) {
  TorchTrace trace(/*max_calls=*/3);
  JsonRecords records({.record =
                           [&](simdjson::dom::object object) {
                             return trace.Read(ParseTraceEvent(object), object);
                           },
                       .list = [] {}});
  records.Read({.text = absl::StrReplaceAll(TorchTraceOf(CudaStep()), {{"\n", ""}})});
  const Profile profile = trace.Finish(records.Finish(), "").value_or(Profile{});
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "sgemm", Place::kAccelerator).cost.total, 700);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "aten::linear").cost.total, 50 - 4 - 30);
  EXPECT_EQ(ModelNodesOf(profile).substr(0, 4), "0 of");
}

TEST(PyTorchTable, AKernelIsCountedOnce) {
  const std::string table =
      "Name  Self CPU %  Self CPU  CPU total %  CPU total  CPU time avg  Self CUDA  Self CUDA %  "
      "CUDA total  CUDA time avg  # of Calls\n"
      "aten::addmm  10.00%  100.000us  15.00%  150.000us  75.000us  3.000ms  75.00%  3.000ms  "
      "1.500ms  2\n"
      "void sgemm<4, 8>(float*)  0.00%  0.000us  0.00%  0.000us  0.000us  3.000ms  75.00%  3.000ms "
      " 1.500ms  2\n"
      "aten::copy_  5.00%  50.000us  5.00%  50.000us  50.000us  1.000ms  25.00%  1.000ms  1.000ms  "
      "1\n"
      "Memcpy HtoD (Pageable -> Device)  0.00%  0.000us  0.00%  0.000us  0.000us  1.000ms  25.00%  "
      "1.000ms  1.000ms  1\n"
      "cudaLaunchKernel  5.00%  50.000us  5.00%  50.000us  25.000us  0.000us  0.00%  0.000us  "
      "0.000us  2\n"
      "aten::sort  20.00%  200.000us  20.00%  200.000us  200.000us  0.000us  0.00%  0.000us  "
      "0.000us  1\n"
      "cudaDeviceSynchronize  60.00%  600.000us  60.00%  600.000us  600.000us  0.000us  0.00%  "
      "0.000us  0.000us  1\n"
      "Self CPU time total: 1.000ms\nSelf CUDA time total: 4.000ms\n";
  const Profile profile = ReadValid(table);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CUDA", Place::kAccelerator).cost.total, 3000);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CUDA", Place::kCopy).cost.total, 1000);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "host", Place::kWait).cost.total, 600);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU").cost.total, 200);
  EXPECT_EQ(NotesOf(profile), "");
  ExpectRobust(table, 3);
}

}  // namespace
}  // namespace accelstat::profiles
