// Constructed plans, in the syntax of ONNX Runtime's log and of scripts/coreml-plan.

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/profiles/reading.h"
#include "tests/support/captures.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

std::string PlanLine(std::string_view type, std::string_view chip, std::string_view cost) {
  return absl::StrCat("2025-01-02 03:04:05.678 python[12:345] Operation: ", type,
                      ", Device Usage: <ML", chip, "ComputeDevice: 0x6000>, Estimated Cost: ", cost,
                      "\n");
}

TEST(CoreMlProfile, IsAForecastWeighedByCost) {
  const std::string text = PlanLine("conv", "NeuralEngine", "0.500000") + "loading\n" +
                           PlanLine("conv", "NeuralEngine", "0.250000") +
                           PlanLine("topk", "CPU", "0.250000");
  const Profile profile = ReadValid(text);
  EXPECT_EQ(profile.format, "coreml_plan");
  EXPECT_EQ(profile.unit, Unit::kEstimatedCost);
  EXPECT_EQ(EntryOf(profile.devices, "MLNeuralEngineComputeDevice").cost.per_run, 0.5 + 0.25);
  EXPECT_EQ(EntryOf(profile.nodes, "topk_2").place, Place::kCpu);
  EXPECT_THAT(NotesOf(profile), HasSubstr("did not hand to Core ML"));
  ExpectRobust(text);
}

// test_coreml_plan.py checks that the script prints this file.
TEST(CoreMlProfile, ReadsTheScriptsOutput) {
  const Profile profile = ReadValid(SourceFile("tests/profiles/coreml_plan.txt"));
  EXPECT_EQ(profile.nodes.size(), 3);
  EXPECT_EQ(NotesOf(profile), "");
  EXPECT_EQ(EntryOf(profile.nodes, "features").cost.per_run, 0.625);
  EXPECT_EQ(EntryOf(profile.nodes, "branch").place, Place::kAccelerator);
  EXPECT_EQ(EntryOf(profile.nodes, "two lines, one name").place, Place::kCpu);
}

TEST(CoreMlProfile, WithoutCostsOperatorsAreCounted) {
  const Profile profile =
      ReadValid(PlanLine("a", "GPU", "0.000000") + PlanLine("b", "GPU", "0.000000"));
  EXPECT_EQ(profile.unit, Unit::kOperators);
  EXPECT_EQ(EntryOf(profile.devices, "MLGPUComputeDevice").cost.per_run, 2);
}

TEST(CoreMlProfile, SeveralPlansAreNoted) {
  const std::string plan = PlanLine("a", "GPU", "1.000000");
  EXPECT_THAT(NotesOf(ReadValid(plan + plan)), HasSubstr("several models or partitions"));
}

TEST(CoreMlProfile, InvalidOrTruncatedCostIsSkipped) {
  const std::string text = PlanLine("a", "GPU", "0.100000") + PlanLine("b", "CPU", "nan") +
                           PlanLine("c", "CPU", "0.190000");
  const Profile profile = ReadValid(text.substr(0, text.rfind("90000")));
  EXPECT_EQ(profile.skipped, 2);
  EXPECT_EQ(profile.nodes.size(), 1);
}

TEST(CoreMlProfile, AFailureOfCoreMlIsPassedOn) {
  EXPECT_THAT(ErrorOf("x Error loading compute plan: no such model\n"), HasSubstr("no such model"));
  EXPECT_THAT(ErrorOf("x Error loading program from compute plan\n"), HasSubstr("MLProgram"));
}

}  // namespace
}  // namespace accelstat::profiles
