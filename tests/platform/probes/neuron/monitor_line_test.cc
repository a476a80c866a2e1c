#include "platform/probes/neuron/monitor_line.h"

#include "gmock/gmock.h"
#include "platform/probes/neuron/monitor_config.h"

namespace accelstat::neuron {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

MonitorLine WithApplications(const std::string& applications) {
  return ParseMonitorLine(R"({"neuron_runtime_data":[)" + applications + "]}", 5).value();
}

Application WithReport(const std::string& report) {
  return WithApplications(R"({"pid":7,"report":{)" + report + "}}").applications.at(0);
}

TEST(MonitorLine, UnrelatedInputIsNotMistakenForAnIdleNode) {
  for (const char* text :
       {"", "Usage:", "{}", "[]", "null", "7", R"({"error":"x"})", R"({"neuron_runtime_data":[)",
        R"({"neuron_runtime_data":"none","system_data":{}})"}) {
    EXPECT_FALSE(ParseMonitorLine(text, 1).ok()) << text;
  }
  EXPECT_FALSE(ParseMonitorLine(std::string(100'000, '['), 1).ok());
}

TEST(MonitorLine, NullIsAbsent) {
  const auto line = ParseMonitorLine(
      R"({"neuron_runtime_data":null,"system_data":null,"instance_info":null,"neuron_hardware_info":{"error":"no driver"}})",
      1);
  ASSERT_TRUE(line.ok());
  EXPECT_TRUE(line->applications.empty());
  EXPECT_FALSE(line->hardware);
  EXPECT_EQ(line->errors.at("neuron_hardware_info"), "no driver");
  const Application app = WithReport(
      R"("neuroncore_counters":null,"memory_used":7,"execution_stats":{"latency_stats":null})");
  EXPECT_FALSE(app.counters || app.memory || app.cpu);
  EXPECT_EQ(app.executions->period, 5);
}

TEST(MonitorLine, GroupWithAnErrorIsIgnored) {
  EXPECT_FALSE(
      WithReport(
          R"("neuroncore_counters":{"neuroncores_in_use":{"0":{"neuroncore_utilization":0}},"error":"x"})")
          .counters);
  EXPECT_FALSE(
      WithApplications(R"({"error":"x","report":{"memory_used":{}}})").applications.at(0).memory);
}

TEST(MonitorLine, ImpossibleNumbersAreIgnored) {
  for (const char* percent : {"-1", "1e9", "\"50\"", "null"}) {
    const std::string cores = std::string(R"({"0":{"neuroncore_utilization":)") + percent + "}}";
    EXPECT_FALSE(
        WithReport(R"("neuroncore_counters":{"neuroncores_in_use":)" + cores + "}").counters)
        << percent;
  }
  EXPECT_EQ(WithReport(R"("execution_stats":{"execution_summary":{"a":-5,"b":1e300,"c":2}})")
                .executions->results,
            (NumberMap{{"c", 2}}));
}

TEST(MonitorLine, EffectiveFlopsComeFirst) {
  const Application app = WithReport(
      R"("neuroncore_counters":{"neuroncores_in_use":{"0":{"neuroncore_utilization":1,"flops":5,"effective_flops":3}}})");
  EXPECT_EQ(app.counters->cores.at(0).second.flops_per_second, 3);
}

TEST(MonitorLine, CoreThatIsListedTwiceCountsOnce) {
  const Application app = WithReport(
      R"("neuroncore_counters":{"neuroncores_in_use":{"10":{"neuroncore_utilization":1},)"
      R"("2":{"neuroncore_utilization":2},"010":{"neuroncore_utilization":3}}})");
  ASSERT_EQ(app.counters->cores.size(), 2);
  EXPECT_EQ(app.counters->cores[0].first, 2);
  EXPECT_EQ(app.counters->cores[1].second.percent, 1);
}

TEST(MonitorLine, ApplicationThatIsListedTwiceCountsOnce) {
  EXPECT_EQ(WithApplications(R"({"pid":7},{"pid":7},{"pid":8})").applications.size(), 2);
  EXPECT_EQ(
      WithApplications(R"({"pid":0,"address":"a"},{"pid":0,"address":"b"})").applications.size(),
      2);
}

TEST(MonitorLine, InvalidBytesInATagAreEscaped) {
  EXPECT_EQ(WithApplications("{\"neuron_runtime_tag\":\"a\xff\\n\"}").applications.at(0).tag,
            "a\\xff\\x0a");
}

TEST(MonitorConfig, EachGenerationGetsOnlyItsOwnNames) {
  EXPECT_THAT(MonitorConfig(Generation::kCurrent, 2, {}),
              AllOf(HasSubstr(R"("period":"2s")"), HasSubstr("execution_stats"),
                    HasSubstr("neuron_hw_counters"), Not(HasSubstr("address"))));
  EXPECT_THAT(MonitorConfig(Generation::kTools1, 1, {"a\"b"}),
              AllOf(HasSubstr(R"("address":"a\"b")"), HasSubstr("inference_stats"),
                    HasSubstr("\"hw_counters"), Not(HasSubstr("tag_filter"))));
}

}  // namespace
}  // namespace accelstat::neuron
