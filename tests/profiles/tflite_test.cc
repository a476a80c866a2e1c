// Constructed logs, in the syntax of TFLite's profile_summary_formatter.cc.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

const char kLiteRegular[] = "INFO: Operator-wise Profiling Info for Regular Benchmark Runs:\n";

std::string LiteRow(std::string_view type, double milliseconds, int calls, std::string_view name) {
  return absl::StrCat("\t  ", type, "\t 9.000\t ", milliseconds, "\t 1.000%\t 2.000%\t 0.000\t ",
                      calls, "\t", name, "\n");
}

std::string LiteTables(const std::string& rows, int runs = 10) {
  const std::string header =
      "\t[node type]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]\n";
  return absl::StrCat("====== Run Order ======\n", header, rows,
                      "\n====== Top by Computation Time ======\n", header, rows,
                      "\nTimings (microseconds): count=", runs,
                      " first=9 curr=8 min=1 max=9 avg=7500 std=1\nMemory (bytes): count=0\n",
                      std::count(rows.begin(), rows.end(), '\n'), " nodes observed\n\n");
}

std::string LiteLog() {
  return absl::StrCat(
      "VERBOSE: Replacing 60 out of 64 node(s) with delegate (TfLiteGpuDelegateV2) node, yielding "
      "2 partitions for the whole graph.\n"
      "INFO: Explicitly applied GPU delegate, and the model graph will be partially executed by "
      "the delegate w/ 1 delegate kernels.\n"
      "INFO: Profiling Info for Benchmark Initialization:\n",
      LiteTables(LiteRow("AllocateTensors", 99, 1, "AllocateTensors/0"), 1), kLiteRegular,
      LiteTables(LiteRow("TfLiteGpuDelegateV2", 6, 1, "[a, b]:64") +
                 LiteRow("ADD", 0.5, 3, "[c]:1")),
      "Delegate internal: \n", LiteTables(LiteRow("DelegateOpInvoke", 5, 1, "Delegate/conv:0"), 7));
}

Place LitePlace(const std::string& type, const std::string& name, const std::string& before = "") {
  return EntryOf(ReadValid(before + LiteTables(LiteRow(type, 1, 1, name))).nodes, name).place;
}

TEST(TfliteProfile, TakesOnlyTheRunOrderOfRegularRuns) {
  const Profile profile = ReadValid(LiteLog());
  EXPECT_EQ(profile.format, "tflite");
  EXPECT_EQ(profile.runs, 10);
  EXPECT_EQ(profile.skipped, 0);
  EXPECT_MICROSECONDS(profile.run_seconds, 7500);
  EXPECT_EQ(profile.nodes.size(), 2);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "[a, b]:64").cost.per_run, 6000);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU").cost.per_run, 3 * 500);
  EXPECT_EQ(NotesOf(profile), "The GPU delegate took a part of the graph.");
  ExpectRobust(LiteLog());
}

TEST(TfliteProfile, PrefixesAndSpacesDoNotMatter) {
  for (const std::string prefix :
       {"", "01-02 03:04:05.678  123  123 I tflite  : ", "I/tflite  (  123): ",
        "2025-01-02 03:04:05.678 123-123/? I/tflite: ",
        "2025-01-02 03:04:05.678 123-123  tflite  org.example  I  "}) {
    const std::string text =
        absl::StrReplaceAll("\n" + LiteLog(), {{"\n", "\n" + prefix}, {"\t", " "}});
    EXPECT_EQ(Describe(ReadValid(text)), Describe(ReadValid(LiteLog()))) << prefix;
  }
}

TEST(TfliteProfile, CsvHasCommasInTypesAndTabsInNames) {
  const Profile profile = ReadValid(
      "====== Run Order ======\n"
      "node type, start, first, avg_ms, %, cdf%, mem KB, times called, name\n"
      "Add (ND, F32), 0, 1, 2.5e-02, -nan%, -nan%, 0, 0, Delegate/Add (ND\t F32):3\n");
  const Entry node = EntryOf(profile.nodes, "Delegate/Add (ND, F32):3");
  EXPECT_EQ(node.type, "Add (ND, F32)");
  EXPECT_MICROSECONDS(node.cost.per_run, 25);  // Zero calls count as one.
}

TEST(TfliteProfile, ACsvThatASpreadsheetSavedReadsTheSame) {
  const std::string clean =
      "====== Run Order ======\nnode type, first, avg_ms, %, cdf%, mem KB, times called, name\n"
      "Add (ND, F32), 1, 2.5, 50.5%, 50.5%, 0, 2, Delegate/Add:3\n"
      "Timings (microseconds): count=7 curr=5000\n";
  const std::string saved =
      "\"====== Run Order ======\";;;\n\"node type\";first;avg_ms;%;cdf%;mem KB;times "
      "called;name;\n"
      "\"Add (ND\";\" F32)\";1;2,5;50,5\u00a0%;50,5 %;0;2;\"Delegate/Add:3\"\n"
      "\"Timings (microseconds): count=7 curr=5000\";;;\n";
  EXPECT_MICROSECONDS(EntryOf(ReadValid(clean).devices, "XNNPACK").cost.per_run, 5000);
  EXPECT_EQ(Describe(ReadValid(saved)), Describe(ReadValid(clean)));
}

TEST(TfliteProfile, APartitionCountsAsTheNodesThatItHolds) {
  EXPECT_EQ(ModelNodesOf(ReadValid(LiteLog())), "4 of 64");
  const std::string add = LiteRow("ADD", 1, 1, "[a]:7");
  const auto nodes_with = [&](const char* type, const char* name) {
    return ModelNodesOf(ReadValid(LiteTables(add + LiteRow(type, 1, 1, name))));
  };
  EXPECT_EQ(nodes_with("TfLiteGpuDelegateV2", "[b]:30"), "1 of 30");
  // This partition was compiled into the model, so its index is not the number of nodes.
  EXPECT_EQ(nodes_with("edgetpu-custom-op", "[b]:8"), "1 of -");
}

TEST(TfliteProfile, LiteRtsTableCoversAllRunsIfTheNodesRanUnequallyOften) {
  const Profile profile = ReadValid(
      LiteTables(LiteRow("GATHER", 3, 1, "[Builtin]:0") + LiteRow("ADD", 2, 256, "[Builtin]:1")));
  EXPECT_EQ(profile.runs, std::nullopt);
  EXPECT_EQ(profile.run_seconds, std::nullopt);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU").cost.total, 3000 + 256 * 2000);
}

TEST(TfliteProfile, TheTimeOfARunIsTheBenchmarksOwn) {
  for (const char* line :
       {"Inference timings in us: Warmup (avg): 1, Inference (avg): 9500\n",
        "INFO: [benchmark_litert_model.h:99] Inference (avg):  9.50 ms (10 runs)\n"}) {
    EXPECT_MICROSECONDS(ReadValid(line + LiteLog()).run_seconds, 9500) << line;
  }
}

TEST(TfliteProfile, AnAppsLogGivesThePlacement) {
  const std::string log =
      "Replacing 60 out of 64 node(s) with delegate (LITERT_CL) node, yielding 2 partitions.\n";
  const std::string xnnpack =
      "Replacing 3 out of 5 node(s) with delegate (TfLiteXNNPackDelegate) node, yielding 2 "
      "partitions.\n";
  const Profile profile = ReadValid(log + xnnpack);
  EXPECT_EQ(profile.unit, Unit::kNodes);
  EXPECT_EQ(EntryOf(profile.devices, "LITERT_CL", Place::kAccelerator).nodes, 60);
  EXPECT_EQ(ModelNodesOf(profile), "4 of 64");
  const std::string failure =
      "ERROR: Restored original execution plan after delegate application failure.\n";
  EXPECT_EQ(ModelNodesOf(ReadValid(log + failure + xnnpack)), "5 of 5");
}

TEST(TfliteProfile, ADelegateIsNotAlwaysAnAccelerator) {
  EXPECT_EQ(LitePlace("TfLiteXNNPackDelegate", "[a]:1"), Place::kCpu);
  EXPECT_EQ(LitePlace("TfLiteFlexDelegate", "[a]:1"), Place::kCpu);
  EXPECT_EQ(LitePlace("TfLiteNnapiDelegate", "[a]:1"), Place::kDelegate);
  EXPECT_EQ(LitePlace("TFLiteNeuronDelegate", "[a]:1"), Place::kDelegate);
  EXPECT_EQ(LitePlace("NeuronStableDelegate", "[a]:1"), Place::kDelegate);
  EXPECT_EQ(LitePlace("DISPATCH_OP", "[a]:1"), Place::kAccelerator);
}

TEST(TfliteProfile, RowsOfTheGpuDelegateAreNotTakenForXnnpack) {
  EXPECT_EQ(LitePlace("Add (ND, F32)", "Delegate/Add (ND, F32):0"), Place::kCpu);
  EXPECT_EQ(LitePlace("add 0 -> relu 1", "Delegate/add 0 -> relu 1:0"), Place::kDelegate);
  EXPECT_EQ(LitePlace("add 0 -> relu 1", "Delegate/add 0 -> relu 1:0",
                      "Explicitly applied GPU delegate, and the model graph will be completely "
                      "executed by the delegate.\n"),
            Place::kAccelerator);
}

TEST(TfliteProfile, CoverageIsKeptByDelegateAndSubgraph) {
  const Profile profile = ReadValid(
      "Replacing 5 node(s) with delegate (A) node, yielding 3 partitions.\n"
      "Replacing 2 out of 4 node(s) with delegate (B) node, yielding 1 partitions for subgraph 0 "
      "(main).\n"
      "Replacing 7 out of 8 node(s) with delegate (B) node, yielding 2 partitions for subgraph 1 "
      "(body).\n"
      "Though C delegate is explicitly applied, the model graph will not be executed by the "
      "delegate.\n" +
      LiteTables(LiteRow("B", 1, 1, "[a]:1")));
  EXPECT_THAT(Describe(profile), HasSubstr("A 5 - 3\nB 2 4 1\nB (subgraph 1) 7 8 2\n"));
  EXPECT_EQ(EntryOf(profile.devices, "B").place, Place::kDelegate);
  EXPECT_THAT(NotesOf(profile), HasSubstr("C delegate took none"));
}

TEST(TfliteProfile, SubgraphTimeIsSubtractedFromTheCaller) {
  const std::string text = absl::StrCat(
      kLiteRegular, "Primary graph (name: main) profile:\n",
      LiteTables(LiteRow("IF", 5, 1, "[a]:0")), "Subgraph (index: 1, name: then) profile:\n",
      LiteTables(LiteRow("MUL", 2, 2, "[b]:0"), 6), "Subgraph (index: 2) profile:\n",
      LiteTables(LiteRow("ADD", 1, 1, "[b]:0"), 4));
  const Profile profile = ReadValid(text);
  EXPECT_EQ(profile.runs, 10);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "[b]:0 (subgraph 1)").cost.per_run, 2000 * 2 * 0.6);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "ADD").cost.per_run, 1000 * 0.4);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "IF").cost.per_run, 5000 - 2400 - 400);
  ExpectRobust(text, 3);
}

TEST(TfliteProfile, LastOfSeveralProfilesIsUsed) {
  const Profile profile =
      ReadValid(LiteLog() + kLiteRegular + LiteTables(LiteRow("MUL", 2, 1, "[a]:0")));
  EXPECT_EQ(profile.nodes.size(), 1);
  EXPECT_TRUE(profile.coverage.empty());
  EXPECT_THAT(NotesOf(profile), HasSubstr("2 profiles"));
}

TEST(TfliteProfile, LostRowsAreCounted) {
  const std::string log = LiteLog();
  EXPECT_EQ(ReadValid(log.substr(0, log.find("0.5\t") + 2)).skipped, 1);
  EXPECT_EQ(ReadValid(absl::StrReplaceAll(log, {{"0.5\t", "nan\t"}})).skipped, 1);
  EXPECT_EQ(ReadValid(absl::StrReplaceAll(log, {{"2 nodes observed", "9 nodes observed"}})).skipped,
            9 - 2);
}

TEST(TfliteProfile, TruncatedNumberIsIgnored) {
  const std::string log = LiteLog();
  EXPECT_EQ(ReadValid(log.substr(0, log.find("count=10") + 7)).runs, std::nullopt);
}

TEST(TfliteProfile, WithoutOperatorsTheCauseIsNamed) {
  EXPECT_THAT(ErrorOf("INFO: Inference timings in us: Init: 1, First inference: 2\n"),
              HasSubstr("--enable_op_profiling=true"));
  EXPECT_THAT(ErrorOf(LiteLog().substr(0, LiteLog().find(kLiteRegular))), HasSubstr("cut off"));
}

}  // namespace
}  // namespace accelstat::profiles
