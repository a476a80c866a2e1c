// Constructed logs, with the titles and columns of MediaTek's profiler.

#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

const char kNeuronSummary[] =
    "I/neuron  (   42):     Runtime Status (LEVEL 1) - Summary\n"
    "I/neuron  (   42):  ==Time==, ==Ratio==, =ExeTimes=, =Time/Inf.=, ==Description==\n"
    "I/neuron  (   42):    4.000,   20.0%,    1,  ------, Load, and check\n"
    "I/neuron  (   42):   16.000,   80.0%,    4,   4.000, Inference\n"
    "I/neuron  (   42):   20.000,  100.0%,  ---,   4.000, Total\n";
const char kNeuronDetails[] =
    "Runtime Status (LEVEL 1) - Breakdown\n"
    "10.000, ---, #0, Inference\n"
    "2.000, ---, #1, Inference\n"
    "Detail of 'Inference' (LEVEL 2) - Summary\n"
    "12.000, 100.0%, 4, 3.000, Execute\n";

TEST(NeuronProfile, LevelsAreSeparateTablesWithoutTheirTotals) {
  const std::string text = std::string(kNeuronSummary) + kNeuronDetails;
  const Profile profile = ReadValid(text);
  EXPECT_EQ(profile.format, "neuron_profiler");
  EXPECT_EQ(profile.runs, 4);
  EXPECT_MICROSECONDS(profile.warm_up_seconds, 10000);
  EXPECT_MICROSECONDS(profile.run_seconds, (16000 - 10000) / 3.0);
  ASSERT_EQ(profile.stages.size(), 3);
  EXPECT_EQ(profile.stages[0].name, "Load, and check");
  EXPECT_EQ(profile.stages[0].seconds_per_run, std::nullopt);
  EXPECT_EQ(profile.stages[2].table, "Detail of 'Inference' (LEVEL 2)");
  ExpectRobust(text);
}

TEST(NeuronProfile, WithoutABreakdownTheWarmUpIsIncluded) {
  const Profile profile = ReadValid(kNeuronSummary);
  EXPECT_MICROSECONDS(profile.run_seconds, 16000 / 4.0);
  EXPECT_THAT(NotesOf(profile), HasSubstr("includes the warm-up"));
}

TEST(NeuronProfile, SeveralReportsAreKeptApart) {
  const Profile profile = ReadValid(std::string(kNeuronSummary) + kNeuronSummary);
  EXPECT_EQ(profile.runs, std::nullopt);
  ASSERT_EQ(profile.stages.size(), 4);
  EXPECT_NE(profile.stages[0].table, profile.stages[2].table);
}

TEST(NeuronProfile, TruncatedRowIsCountedAsSkipped) {
  const std::string text = kNeuronSummary;
  EXPECT_EQ(ReadValid(text.substr(0, text.find("80.0%"))).skipped, 1);
}

TEST(NeuronProfile, AModelCompiledWithoutProfilingNamesTheFlag) {
  EXPECT_THAT(ErrorOf("W/neuron: please use -P1 option to re-compile the model\n"),
              HasSubstr("ncc-tflite -P1"));
}

}  // namespace
}  // namespace accelstat::profiles
