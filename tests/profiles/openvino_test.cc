// Constructed reports, in the syntax of OpenVINO's statistics_report.cpp and .py.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

std::string VinoTable(std::string_view milliseconds) {
  return absl::StrCat(
      "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms);\n"
      "a;b;EXECUTED;Convolution;jit_avx2_FP32;",
      milliseconds,
      ";9.000000;\n"
      "relu;NOT_RUN;Relu;undef;7.000000;7.000000;\n"
      "Total;EXECUTED;Softmax;ref_any_FP32;0.500000;0.500000;\n"
      "Total;;;;99;99;\n\n");
}

const char kVinoNodes[] = R"(
    {"exec_type": "jit_avx2_FP32", "name": "a;b", "node_type": "Convolution", "real_time": 2.0, "status": "EXECUTED"},
    {"name": "relu", "node_type": "Relu", "real_time": 7, "status": "OPTIMIZED_OUT"},
    {"name": "Total", "node_type": "Softmax", "real_time": "0.500", "status": "Status.EXECUTED"})";

TEST(OpenVinoProfile, CountsOnlyExecutedLayers) {
  const Profile profile = ReadValid(VinoTable("2.000000"));
  EXPECT_EQ(profile.format, "openvino");
  EXPECT_EQ(profile.nodes.size(), 2);
  EXPECT_EQ(profile.skipped, 0);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "a;b").cost.per_run, 2000);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU", Place::kCpu).cost.per_run, 2000 + 500);
  ExpectRobust(VinoTable("2") + VinoTable("4"));
}

TEST(OpenVinoProfile, AllVariantsGiveTheSameResult) {
  const std::string table = VinoTable("2");
  for (const std::string& variant :
       {absl::StrReplaceAll(table, {{";\n", "\n"}, {"EXECUTED", "Status.EXECUTED"}}),
        absl::StrReplaceAll(table, {{"(ms);\n", "(ms); %;\n"}, {"0;\n", "0;50;\n"}}),
        std::string("layerName,execStatus,layerType,execType,realTime (ms),cpuTime "
                    "(ms),\"proportion (%)\n\"\n"
                    "\"a;b\",Status.EXECUTED,Convolution,jit_avx2,2.000,9.000,80.00%\n"
                    "Total,Status.EXECUTED,Softmax,ref,0.500,0.500,20.00%\n\n"
                    "Total time: 2.50 milliseconds\nTotal CPU time: 9.50 milliseconds\n"),
        // As spreadsheets save it: quoted, with decimal commas, sorted, and with moved columns.
        std::string("\"layerName\";\"execStatus\";\"layerType\";\"execType\";\"realTime "
                    "(ms)\";\"cpuTime (ms)\"\n"
                    "\"Total\";;;;2,5;9,5\n"
                    "\"a;b\";\"EXECUTED\";\"Convolution\";\"jit_avx2_FP32\";2;9\n"
                    "\"Total\";\"EXECUTED\";\"Softmax\";\"ref_any_FP32\";0,5;0,5\n"),
        std::string("RealTime (ms), LayerName, ExecStatus, LayerType, ExecType\n"
                    "2,a;b,EXECUTED,Convolution,jit_avx2_FP32\n"
                    "\"0,5\",Total,EXECUTED,Softmax,ref_any_FP32\n2.5,Total,,,\n"),
        // The console's output, in microseconds and in milliseconds.
        std::string("a;b    EXECUTED  layerType: Convolution  realTime: 2000  cpu: 9000  execType: "
                    "jit_avx2_FP32\n"
                    "Total  EXECUTED  layerType: Softmax      realTime: 500   cpu: 500   execType: "
                    "ref_any_FP32\n"
                    "Total time: 2500 microseconds\n"),
        std::string("[ INFO ] Performance counts for 0-th infer request\n"
                    "a;b\u00a0 Status.EXECUTED layerType: Convolution execType: jit_avx2_FP32 "
                    "realTime (ms): 2.000 cpuTime (ms): 9.000\n"
                    "Total Status.EXECUTED layerType: Softmax execType: ref_any_FP32 realTime "
                    "(ms): 0.500 cpuTime (ms): 0.500\n"
                    "Total time: 2.500 milliseconds\n"),
        absl::StrCat(R"({"avg_performance": {"nodes": [)", kVinoNodes,
                     R"(], "total_real_time": 2.5}, "report_type": "average"})")}) {
    EXPECT_EQ(Describe(ReadValid(variant)), Describe(ReadValid(table))) << variant;
  }
}

TEST(OpenVinoProfile, RequestsAreAveraged) {
  const std::string unused = absl::StrReplaceAll(VinoTable("0"), {{"EXECUTED", "NOT_RUN"}});
  const std::string other = absl::StrReplaceAll(kVinoNodes, {{"2.0", "4.0"}});
  for (const std::string& text :
       {VinoTable("2") + unused + VinoTable("4"),
        absl::StrCat(R"({"detailed_performance": [{"nodes": [)", kVinoNodes, R"(]}, {"nodes": [)",
                     other, "]}]}"),
        absl::StrCat(R"({"detailed_performance": {"nodes": [)", kVinoNodes, ",", other, "]}}")}) {
    const Profile profile = ReadValid(text);
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "a;b").cost.per_run, (2000 + 4000) / 2.0) << text;
    EXPECT_MICROSECONDS(EntryOf(profile.nodes, "Total").cost.per_run, 500) << text;
    ExpectRobust(text, 3);
  }
}

TEST(OpenVinoProfile, TruncatedTableDoesNotLowerTheMean) {
  const std::string text = VinoTable("2") + VinoTable("4");
  const Profile profile = ReadValid(text.substr(0, text.rfind("ref_any")));
  EXPECT_EQ(profile.skipped, 1);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "Total").cost.per_run, 500);
  EXPECT_THAT(NotesOf(profile), HasSubstr("ends early"));
}

TEST(OpenVinoProfile, TheOptionNamesTheDeviceOfUnknownKernels) {
  const std::string table =
      absl::StrReplaceAll(VinoTable("2"), {{"jit_avx2_FP32", "undef"}, {"ref_any_FP32", "undef"}});
  for (const auto& [device, place] : {std::pair{"cpu", Place::kCpu},
                                      {"", Place::kUnknown},
                                      {"GPU.1", Place::kAccelerator},
                                      {"HETERO:GPU,CPU", Place::kDelegate}}) {
    EXPECT_EQ(EntryOf(ReadValid(table, {.device = device}).devices, device).place, place);
  }
}

TEST(OpenVinoProfile, KernelNamesOverruleTheOption) {
  const Profile profile = ReadValid(VinoTable("2"), {.device = "NPU"});
  EXPECT_EQ(ModelNodesOf(profile), "2 of 2");
  EXPECT_THAT(NotesOf(profile), HasSubstr("says NPU, but the kernels' names show the CPU"));
  for (const auto& [kernel, device] :
       {std::pair{"DPU", "NPU"}, {"convolution_gpu_bfyx_f16", "GPU"}}) {
    const Profile mixed =
        ReadValid(absl::StrReplaceAll(VinoTable("2"), {{"jit_avx2_FP32", kernel}}));
    EXPECT_MICROSECONDS(EntryOf(mixed.devices, device, Place::kAccelerator).cost.per_run, 2000);
    EXPECT_MICROSECONDS(EntryOf(mixed.devices, "CPU").cost.per_run, 500);
  }
}

TEST(OpenVinoProfile, LayersWhoseNamesWereCutToTheSameTextStayApart) {
  const std::string row =
      "block/long_name... EXECUTED layerType: Convolution realTime: 300 cpu: 3 execType: GPU\n";
  const Profile profile = ReadValid(row + row + "Total time: 600 microseconds\n");
  EXPECT_EQ(EntryOf(profile.devices, "GPU").nodes, 2);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "GPU").cost.per_run, 600);
}

TEST(OpenVinoProfile, ALayerWithAnUnknownStatusIsCountedAsSkipped) {
  const std::string nodes = absl::StrReplaceAll(kVinoNodes, {{"\"Status.EXECUTED\"", "null"}});
  EXPECT_EQ(ReadValid("[" + nodes + "]").skipped, 1);
}

TEST(OpenVinoProfile, AReportWithoutLayersNamesTheFlag) {
  EXPECT_THAT(ErrorOf("Command line parameters;\nd;CPU;\n"), HasSubstr("-report_type"));
  EXPECT_THAT(ErrorOf("Command line parameters\nd;CPU\n"), HasSubstr("-report_type"));
  EXPECT_THAT(ErrorOf(R"({"cmd_options": {"d": "CPU"}})"), HasSubstr("-report_type"));
}

}  // namespace
}  // namespace accelstat::profiles
