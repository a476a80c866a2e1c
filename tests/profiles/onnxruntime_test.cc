// Constructed profiles, in the syntax of ONNX Runtime's profiler.cc.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

std::string OrtEvent(std::string_view category, std::string_view name, int start, int duration,
                     std::string_view args = "", int thread = 1) {
  return absl::StrCat(R"({"cat" : ")", category, R"(","pid" :1,"tid" :)", thread, R"(,"dur" :)",
                      duration, R"(,"ts" :)", start, R"(,"ph" : "X","name" :")", name,
                      R"(","args" : {)", args, "}}");
}

struct OrtNode {
  std::string type = "Add";
  std::string provider = "CPU";
  int index = 0;
  int thread = 1;
};

std::string OrtCall(const std::string& name, int start, int duration, const OrtNode& node = {}) {
  return OrtEvent("Node", name + "_kernel_time", start, duration,
                  absl::StrCat(R"("op_name" : ")", node.type, R"(","node_index" : ")", node.index,
                               R"(","provider" : ")", node.provider, R"(ExecutionProvider")"),
                  node.thread);
}

std::string OrtRun(int start, int duration, int thread = 1) {
  return OrtEvent("Session", "model_run", start, duration, "", thread);
}

std::string OrtFile(const std::vector<std::string>& events) {
  return "[\n" + absl::StrJoin(events, ",\n") + "\n]\n";
}

const OrtNode kOrtPartition = {.type = "Fused", .provider = "Neuron"};

std::string OrtThreeRuns() {
  return OrtFile({OrtCall("npu", 1, 900, kOrtPartition), OrtCall("tail", 901, 50), OrtRun(0, 1000),
                  OrtCall("npu", 1001, 60, kOrtPartition), OrtCall("tail", 1061, 10),
                  OrtRun(1000, 100), OrtCall("npu", 2001, 80, kOrtPartition),
                  OrtCall("tail", 2081, 30), OrtRun(2000, 120)});
}

std::string OrtThreeRunsByStart() {
  return OrtFile({OrtRun(0, 1000), OrtCall("npu", 1, 900, kOrtPartition), OrtCall("tail", 901, 50),
                  OrtRun(1000, 100), OrtCall("npu", 1001, 60, kOrtPartition),
                  OrtCall("tail", 1061, 10), OrtRun(2000, 120),
                  OrtCall("npu", 2001, 80, kOrtPartition), OrtCall("tail", 2081, 30)});
}

TEST(OnnxRuntimeProfile, KeepsWarmUpAndFallbackApart) {
  const Profile profile = ReadValid(OrtThreeRuns());
  EXPECT_EQ(profile.format, "onnxruntime");
  EXPECT_EQ(profile.runs, 3);
  EXPECT_MICROSECONDS(profile.warm_up_seconds, 1000);
  EXPECT_MICROSECONDS(profile.run_seconds, (100 + 120) / 2.0);
  ASSERT_EQ(profile.devices.size(), 2);
  EXPECT_EQ(profile.devices[0].place, Place::kAccelerator);
  EXPECT_MICROSECONDS(profile.devices[0].cost.per_run, (60 + 80) / 2.0);
  EXPECT_EQ(profile.devices[1].place, Place::kCpu);
  EXPECT_MICROSECONDS(profile.devices[1].cost.per_run, (10 + 30) / 2.0);
  EXPECT_MICROSECONDS(profile.devices[1].cost.warm_up, 50);
  ExpectRobust(OrtThreeRuns());
}

TEST(OnnxRuntimeProfile, EventsSortedByStartGiveTheSameResult) {
  EXPECT_EQ(Describe(ReadValid(OrtThreeRunsByStart())), Describe(ReadValid(OrtThreeRuns())));
}

TEST(OnnxRuntimeProfile, LayoutDoesNotMatter) {
  const std::string text = OrtThreeRuns();
  const std::string minified = absl::StrReplaceAll(text, {{"\n", ""}, {" ", ""}});
  const std::string indented = absl::StrReplaceAll(text, {{"{", "{\n    "}, {",\"", ",\n    \""}});
  const std::string reordered = absl::StrReplaceAll(minified, {{"{\"cat", R"({"a":"}\"{","cat)"}});
  for (const std::string& list : {text, minified, indented, reordered}) {
    const std::string wrapped =
        R"({"unit": "{", "traceEvents": )" + list + R"(, "note": "[{\"", "other": {"a": [1]}})";
    EXPECT_EQ(Describe(ReadValid(list)), Describe(ReadValid(text))) << list;
    EXPECT_EQ(Describe(ReadValid(wrapped)), Describe(ReadValid(text))) << wrapped;
  }
  ExpectRobust(R"({"traceEvents": )" + indented + "}", 3);
}

TEST(OnnxRuntimeProfile, UnfinishedRunIsLeftOutOfTheMean) {
  for (const std::string& text : {OrtThreeRuns(), OrtThreeRunsByStart()}) {
    const Profile profile = ReadValid(text.substr(0, text.rfind("tail")));
    EXPECT_EQ(profile.skipped, 1);
    EXPECT_EQ(profile.runs, 2);
    EXPECT_MICROSECONDS(profile.run_seconds, 100);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "npu").cost.per_run, 60);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "npu").cost.total, 900 + 60 + 80);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "tail").cost.per_run, 10);
    EXPECT_THAT(NotesOf(profile), HasSubstr("ends early"));
  }
}

TEST(OnnxRuntimeProfile, NestedCallsAreCountedOnceInEveryOrder) {
  // Three start in one microsecond, and the sort by starts is not stable.
  std::vector<std::string> tied = {OrtCall("a", 10, 5), OrtCall("inner", 10, 20),
                                   OrtCall("outer", 10, 50)};
  std::vector<std::string> files = {
      OrtFile({tied[0], OrtCall("b", 20, 7), tied[1], OrtCall("c", 40, 9), tied[2],
               OrtCall("after", 60, 3)})};
  std::sort(tied.begin(), tied.end());
  do {
    files.push_back(OrtFile({tied[0], tied[1], tied[2], OrtCall("b", 20, 7), OrtCall("c", 40, 9),
                             OrtCall("after", 60, 3)}));
  } while (std::next_permutation(tied.begin(), tied.end()));
  for (const std::string& file : files) {
    SCOPED_TRACE(file);
    const Profile profile = ReadValid(file);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "inner").cost.total, 20 - 5 - 7);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "outer").cost.total, 50 - 20 - 9);
    EXPECT_MICROSECONDS(EntryOf(profile.types, "Add").cost.total, 50 + 3);
  }
}

TEST(OnnxRuntimeProfile, OtherThreadsAreNotNested) {
  const Profile profile =
      ReadValid(OrtFile({OrtCall("a", 20, 5, {.thread = 2}), OrtCall("b", 10, 50)}));
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "b").cost.total, 50);
}

TEST(OnnxRuntimeProfile, AThreadForEachCallLosesNothing) {
  constexpr int kThreads = 20'000;
  std::vector<std::string> events(kThreads);
  for (int i = 0; i < kThreads; ++i) events[i] = OrtCall("a", i, 2, {.thread = i});
  EXPECT_MICROSECONDS(EntryOf(ReadValid(OrtFile(events)).nodes, "a").cost.total, 2 * kThreads);
}

TEST(OnnxRuntimeProfile, OverlappingRunsHaveNoWarmUpOfTheirOwn) {
  const Profile profile =
      ReadValid(OrtFile({OrtCall("a", 1, 80), OrtCall("a", 6, 90, {.thread = 2}), OrtRun(0, 100),
                         OrtRun(5, 110, 2)}));
  EXPECT_EQ(profile.warm_up_seconds, std::nullopt);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "a").cost.per_run, (80 + 90) / 2.0);
  EXPECT_THAT(NotesOf(profile), HasSubstr("overlap"));
}

TEST(OnnxRuntimeProfile, SingleRunOfZeroDurationGivesZeros) {
  const Profile profile = ReadValid(OrtFile({OrtCall("a", 0, 0), OrtRun(0, 0)}));
  EXPECT_EQ(profile.run_seconds, 0);
  EXPECT_EQ(EntryOf(profile.nodes, "a").cost.per_run, 0);
  EXPECT_THAT(NotesOf(profile), HasSubstr("only one run"));
}

TEST(OnnxRuntimeProfile, WithoutTheGpusEventsANodeHasOnlyItsQueueing) {
  const Profile profile = ReadValid(OrtFile(
      {OrtEvent("Node", "a_fence_before", 0, 1), OrtCall("a", 1, 10, {.provider = "CUDA"})}));
  ASSERT_EQ(profile.nodes.size(), 1);
  EXPECT_MICROSECONDS(profile.nodes[0].cost.total, 10);
  EXPECT_TRUE(profile.device_time_missing);
  EXPECT_THAT(NotesOf(profile), HasSubstr("queue their work"));
}

TEST(OnnxRuntimeProfile, ANodeGetsTheTimeOfItsCudaKernels) {
  const std::string parent = R"("op_name" : "Add","parent_name" : "a_kernel_time")";
  const Profile profile = ReadValid(
      OrtFile({OrtCall("a", 1, 10, {.provider = "CUDA"}), OrtEvent("Kernel", "add", 5, 300, parent),
               OrtEvent("Kernel", "cast", 305, 40, parent), OrtEvent("Kernel", "stray", 345, 7),
               OrtRun(0, 400)}));
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "a", Place::kAccelerator).cost.per_run, 300 + 40);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "stray", Place::kAccelerator).cost.per_run, 7);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "(queueing)", Place::kLaunch).cost.per_run, 10);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "host", Place::kOverhead).cost.per_run, 400 - 347);
  EXPECT_EQ(ModelNodesOf(profile), "0 of 1");
}

TEST(OnnxRuntimeProfile, NodesDifferByNameOrIndex) {
  const Profile profile =
      ReadValid(OrtFile({OrtCall("", 0, 1), OrtCall("", 1, 2, {.index = 7}), OrtCall("a", 3, 1)}));
  EXPECT_EQ(EntryOf(profile.types, "Add").nodes, 3);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "Add_7").cost.total, 2);
}

TEST(OnnxRuntimeProfile, OnlyKnownProvidersHaveAPlace) {
  for (const auto& [provider, place] : {std::pair{"Xnnpack", Place::kCpu},
                                        {"CoreML", Place::kDelegate},
                                        {"Novel", Place::kUnknown}}) {
    EXPECT_EQ(EntryOf(ReadValid(OrtCall("a", 0, 1, {.provider = provider})).nodes, "a").place,
              place);
  }
}

TEST(OnnxRuntimeProfile, BadEventIsCountedOnceAndItsNeighboursAreKept) {
  for (const std::string& bad :
       {OrtCall("a\"b", 5, 1), OrtCall("a\"}}{b", 5, 1), OrtCall("a\\", 5, 1), OrtCall("a", 5, -1),
        OrtCall("a", 5, 1).substr(0, 30), OrtCall(std::string(3 << 20, 'a'), 5, 1)}) {
    const std::string text = OrtFile({OrtCall("x", 0, 2), bad, bad, OrtCall("x", 10, 3)});
    for (const std::string& saved : {text, absl::StrReplaceAll(text, {{"\n", ""}})}) {
      const Profile profile = ReadValid(saved);
      EXPECT_EQ(profile.skipped, 2) << saved.substr(0, 500);
      EXPECT_MICROSECONDS(EntryOf(profile.types, "Add").cost.total, 2 + 3);
    }
  }
}

TEST(OnnxRuntimeProfile, OneLineOfSeveralMegabytesIsRead) {
  constexpr int kCalls = 15'000;
  std::string text = "[";
  for (int i = 0; i < kCalls; ++i) text += OrtCall("a", i, 1) + ",";
  const Profile profile = ReadValid(text + OrtRun(0, kCalls) + "]");
  EXPECT_EQ(profile.skipped, 0);
  EXPECT_EQ(EntryOf(profile.nodes, "a").cost.calls, kCalls);
}

TEST(OnnxRuntimeProfile, WithoutOperatorsTheCauseIsNamed) {
  EXPECT_THAT(ErrorOf(OrtFile({OrtEvent("Session", "session_initialization", 0, 9)})),
              HasSubstr("Run the model"));
  EXPECT_THAT(ErrorOf(OrtThreeRuns().substr(0, 40)), HasSubstr("cut off"));
}

}  // namespace
}  // namespace accelstat::profiles
