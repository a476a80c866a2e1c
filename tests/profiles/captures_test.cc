// Real output of the runtimes. The expected values are those of SOURCES.md beside the files.

#include "tests/support/captures.h"

#include <map>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

Profile ReadCapture(const std::string& name) { return ReadValid(Capture("operators/" + name)); }

void ExpectTotals(const Profile& profile, const std::map<std::string, double>& microseconds) {
  EXPECT_EQ(profile.types.size(), microseconds.size());
  for (const auto& [type, total] : microseconds) {
    EXPECT_MICROSECONDS(EntryOf(profile.types, type).cost.total, total) << type;
  }
}

TEST(ProfileCaptures, OnnxRuntime) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("ort-1.24.2-cnn.json");
  EXPECT_EQ(profile.runs, 5);
  EXPECT_EQ(profile.nodes.size(), 8);
  EXPECT_EQ(NotesOf(profile), "");
  EXPECT_MICROSECONDS(profile.warm_up_seconds, 6723);
  EXPECT_MICROSECONDS(profile.run_seconds, (647 + 548 + 651 + 4836) / 4.0);
  const Entry cpu = EntryOf(profile.devices, "CPUExecutionProvider");
  EXPECT_EQ(cpu.place, Place::kCpu);
  EXPECT_EQ(cpu.cost.calls, 40);
  EXPECT_MICROSECONDS(cpu.cost.total, 12916);
  EXPECT_MICROSECONDS(cpu.cost.warm_up.value_or(0) + 4 * cpu.cost.per_run, 12916);
  ExpectTotals(profile, {{"Conv", 12028},
                         {"MaxPool", 562},
                         {"GlobalAveragePool", 125},
                         {"MatMul", 74},
                         {"Softmax", 60},
                         {"Flatten", 34},
                         {"ReorderOutput", 33}});
}

TEST(ProfileCaptures, OnnxRuntimeWithFences) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("ort-1.15.1-cnn.json");
  EXPECT_MICROSECONDS(profile.warm_up_seconds, 1263);
  EXPECT_MICROSECONDS(profile.run_seconds, (752 + 5078 + 822 + 627) / 4.0);
  EXPECT_EQ(EntryOf(profile.devices, "CPUExecutionProvider").cost.calls, 40);
  ExpectTotals(profile, {{"Conv", 3111},
                         {"MaxPool", 465},
                         {"GlobalAveragePool", 141},
                         {"MatMul", 38},
                         {"Softmax", 36},
                         {"ReorderOutput", 32},
                         {"Flatten", 28}});
}

TEST(ProfileCaptures, OnnxRuntimeLoop) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("ort-1.24.2-loop.json");
  EXPECT_EQ(profile.runs, 3);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPUExecutionProvider").cost.total, 1619);
  ExpectTotals(
      profile,
      {{"Loop", 1585 - 1165}, {"MatMul", 864}, {"Tanh", 246}, {"Identity", 55}, {"Sigmoid", 34}});
}

TEST(ProfileCaptures, OnnxRuntimeWithUnescapedNames) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("ort-1.24.2-quote-in-name.json");
  EXPECT_EQ(profile.skipped, 4);
  EXPECT_THAT(NotesOf(profile), HasSubstr("4 events"));
  EXPECT_MICROSECONDS(profile.run_seconds, 1021);
  ExpectTotals(profile, {{"Conv", 2310},
                         {"MaxPool", 509},
                         {"Softmax", 54},
                         {"GlobalAveragePool", 41},
                         {"ReorderOutput", 15}});
}

TEST(ProfileCaptures, OnnxRuntimeExcerpt) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("ort-2020-directml-excerpt.txt");
  EXPECT_EQ(profile.runs, std::nullopt);
  EXPECT_EQ(profile.skipped, 0);
  const Entry gpu = EntryOf(profile.devices, "DmlExecutionProvider");
  EXPECT_EQ(gpu.place, Place::kAccelerator);
  EXPECT_EQ(gpu.cost.calls, 2);
  EXPECT_MICROSECONDS(gpu.cost.per_run, 19);
}

TEST(ProfileCaptures, TfliteWithPartitions) {
  NEEDS_CAPTURES();
  const std::string text = Capture("operators/tflite-2.4-nnapi-partial.txt");
  const Profile profile = ReadValid(text);
  EXPECT_EQ(profile.runs, 50);
  EXPECT_EQ(NotesOf(profile), "");
  EXPECT_EQ(ModelNodesOf(profile), "8 of 231");  // The first partition has the index 231.
  EXPECT_THAT(AdviceOf(profile), HasSubstr("NNAPI does not say which chip"));
  EXPECT_EQ(EntryOf(profile.devices, "TfLiteNnapiDelegate").nodes, 3);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "TfLiteNnapiDelegate").cost.per_run, 149486);
  EXPECT_EQ(EntryOf(profile.devices, "CPU").nodes, 8);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU").cost.per_run, 9230);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "STRIDED_SLICE").cost.per_run, 8350);
  EXPECT_EQ(Describe(ReadValid(absl::StrReplaceAll(text, {{"\t", " "}}))), Describe(profile));
}

TEST(ProfileCaptures, TfliteCsv) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("tflite-csv-excerpt.csv");
  EXPECT_EQ(profile.nodes.size(), 12);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU").cost.per_run, 207.216);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "CONV_2D").cost.per_run, 131.662);
}

TEST(ProfileCaptures, TfliteXnnpack) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("tflite-xnnpack-excerpt.txt");
  EXPECT_EQ(profile.nodes.size(), 11);
  double on_cpu = 0;
  for (const Entry& node : profile.nodes)
    on_cpu += node.place == Place::kCpu ? node.cost.per_run : 0;
  EXPECT_MICROSECONDS(on_cpu, 3462);
}

TEST(ProfileCaptures, NeuronProfiler) {
  NEEDS_CAPTURES();
  const Profile profile = ReadCapture("neuron-profiler-genio1200.txt");
  EXPECT_EQ(profile.runs, 2);
  EXPECT_MICROSECONDS(profile.warm_up_seconds, 24964);
  EXPECT_MICROSECONDS(profile.run_seconds, 2738);
  ASSERT_EQ(profile.stages.size(), 9);
  double sum = 0;
  for (const Stage& stage : profile.stages) sum += stage.seconds;
  EXPECT_MICROSECONDS(sum, 46733);
  EXPECT_MICROSECONDS(profile.stages.back().seconds_per_run, 13851);
}

TEST(ProfileCaptures, SurviveChunkingAndDamage) {
  NEEDS_CAPTURES();
  for (const std::string name :
       {"ort-1.24.2-loop.json", "ort-1.24.2-quote-in-name.json", "ort-2020-directml-excerpt.txt",
        "tflite-2.4-nnapi-partial.txt", "tflite-csv-excerpt.csv", "tflite-xnnpack-excerpt.txt",
        "neuron-profiler-genio1200.txt"}) {
    SCOPED_TRACE(name);
    const std::string text = Capture("operators/" + name);
    ExpectRobust(text, text.size() / 100);
  }
}

}  // namespace
}  // namespace accelstat::profiles
