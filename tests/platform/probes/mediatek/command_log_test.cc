#include <algorithm>

#include "tests/platform/probes/mediatek/board_rig.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kLost[] = "probe_lost_events_total{probe='mediatek'}";

// The first sample is at 1001 s.
class CommandLogTest : public BoardRig {
 protected:
  CommandLogTest() { AddApuUser(1500, "a"); }

  std::ptrdiff_t LogReads() const {
    return std::count(os.touched.begin(), os.touched.end(), kApuLog);
  }

  std::string& log = os.files[kApuLog];
};

class ConstructedLogTest : public CommandLogTest,
                           public ::testing::WithParamInterface<const char*> {};

// The values are those of SOURCES.md. The log ends with the start of the open command.
TEST_P(ConstructedLogTest, GivesItsUnionsAndResults) {
  NEEDS_CAPTURES();
  AddApuUser(70000, "b");
  Sample();
  log = Capture(absl::StrCat("mediatek/constructed/aputag-mdw-layout-", GetParam(), ".txt"));
  Sample();
  EXPECT_NEAR(Value(kApuBusy), 0.045, 1e-9);
  EXPECT_NEAR(BusyOf("a"), 0.036, 1e-9);
  EXPECT_NEAR(BusyOf("b"), 0.014, 1e-9);
  const std::string ended = GetParam()[0] == 'a' ? "unknown" : "completed";
  EXPECT_EQ(Value("device_executions_total{device='apu0',result='" + ended + "'}"), 4);
  EXPECT_EQ(Value("executions_total{result='" + ended + "',device='apu0',process='a'}"), 3);
  EXPECT_EQ(Value("executions_total{result='" + ended + "',device='apu0',process='b'}"), 1);
  EXPECT_EQ(Value("executions_total{result='failed',device='apu0',process='b'}"), 1);
  EXPECT_EQ(
      Value("execution_latency_percentile_seconds{scope='device',percentile='p50',process='a'}"),
      0.012);
  EXPECT_EQ(Value(kLost), 0);
  Sample();
  EXPECT_NEAR(Value(kApuBusy), 1.045, 0.001) << "the open one runs on";
}

INSTANTIATE_TEST_SUITE_P(Layout, ConstructedLogTest, ::testing::Values("a", "c"));

TEST_F(CommandLogTest, TimeBeforeTheFirstReadIsNotCounted) {
  log = Line(900, "start", 1500) + Line(901, "done", 1500) + Line(995, "start", 1500);
  Sample();
  log += Line(1001.5, "done", 1500);
  Sample();
  EXPECT_NEAR(Value(kApuBusy), 0.5, 1e-6);
  EXPECT_EQ(Value("device_executions_total{device='apu0',result='unknown'}"), 1);
}

TEST_F(CommandLogTest, OtherLayoutsUnknownVerbsAndUnknownFieldsAreAccepted) {
  Sample();
  log =
      "[ 1001.000000] 7:enque,pid=1501,tgid=1500,kid=0x1,rvid=0x0\n"
      "[ 1001.100000] 7:start,pid=1501,tgid=1500,new=1,kid=0x1,rvid=0x9\n"
      "[ 1001.150000] 7:boost,level=3\n"
      "[ 1001.200000] 7:done,pid=1501,tgid=1500,kid=0x1,rvid=0x9,sc_rets=0x0\n"
      "[ 1001.300000] 7:start,pid=1501,tgid=1500,cmd_id=0x5,sc_info=0x1,dev_name=mdla#0,ret=0\n"
      "[ 1001.300000] 7:start,pid=1501,tgid=1500,cmd_id=0x5,sc_info=0x2,dev_name=vpu#0,ret=0\n"
      "[ 1001.400000] 7:done,pid=1501,tgid=1500,cmd_id=0x5,sc_info=0x1,dev_name=mdla#0,ret=-5\n"
      "[ 1001.500000] 7:done,pid=1501,tgid=1500,cmd_id=0x5,sc_info=0x2,dev_name=vpu#0,ret=0\n";
  Sample();
  EXPECT_NEAR(BusyOf("a"), 0.3, 1e-9);
  EXPECT_EQ(Value("device_executions_total{device='apu0',result='failed'}"), 1);
  EXPECT_EQ(Value(kLost), 0);
}

TEST_F(CommandLogTest, WrapIsCountedAndTheRatioUsesTheCoveredTime) {
  const auto command = [](double time, int count) {
    std::string lines;
    for (const char* verb : {"enque", "start", "done"}) {
      absl::StrAppendFormat(&lines, "[%12.6f] 7:%s,inf_id=0x1000000100%06x,tgid=1500\n",
                            time + (verb[0] == 'd' ? 0.00025 : 0), verb, count);
    }
    return lines;
  };
  log = command(1000.9, 0);
  Sample();
  log = "";
  for (int count = 1000; count < 2000; ++count) log += command(1001 + count / 2000.0, count);
  Sample();
  EXPECT_NEAR(Value(kApuBusy), 0.25, 1e-6);
  EXPECT_NEAR(Value("device_utilization_ratio{device='apu0'}"), 0.5, 0.001);
  EXPECT_EQ(Value(kLost), 999);
  EXPECT_THAT(Doctor("command events", "apu0"),
              HasSubstr("wrapped, so a read covered 0.50 s of 1.00 s"));
}

TEST_F(CommandLogTest, ClearedLogDropsWhatWasOpen) {
  log = Line(1000.9, "start", 1500);
  Sample();
  log = "";
  Sample();
  EXPECT_FALSE(Has("device_utilization_ratio"));
  log = Line(1002.5, "done", 1500);
  Sample();
  EXPECT_EQ(Value(kApuBusy), 0);
  EXPECT_EQ(Value(kLost), 1);
  EXPECT_THAT(Doctor("command events", "apu0"), HasSubstr("cleared"));
}

TEST_F(CommandLogTest, StartThatNeverEndsStopsAtTheDriversLimit) {
  Sample();
  log = Line(1002, "start", 1500);
  for (int second = 0; second < 40; ++second) Sample();
  EXPECT_NEAR(Value(kApuBusy), 30, 1e-6);
  EXPECT_EQ(Value("device_utilization_ratio{device='apu0'}"), 0);
  EXPECT_THAT(Doctor("command events", "apu0"), HasSubstr("never ended"));
}

TEST_F(CommandLogTest, NothingRunsOnAnApuThatIsOffAndItsLogIsLeftAlone) {
  SetPower(50, "suspended");
  log = Line(1000, "start", 1500);
  for (int second = 0; second < 20; ++second) Sample();
  EXPECT_EQ(Value(kApuBusy), 0);
  EXPECT_LE(LogReads(), 3);
  SetPower(250, "suspended");
  log += Line(1020.25, "start", 1500) + Line(1020.5, "done", 1500);
  Sample();
  EXPECT_NEAR(Value("device_utilization_ratio{device='apu0'}"), 0.25, 1e-9);
}

TEST_F(CommandLogTest, PowerCountThatStandsStillUnderWorkIsNotTrustedAgain) {
  SetPower(50, "suspended");
  for (int second = 0; second < 40; ++second) {
    log += Line(1000.25 + second, "start", 1500) + Line(1000.75 + second, "done", 1500);
    Sample();
  }
  EXPECT_NEAR(Value(kApuBusy), 19.5, 1e-6);
  EXPECT_NEAR(Value("device_utilization_ratio{device='apu0'}"), 0.5, 1e-6);
}

TEST_F(CommandLogTest, EmptyLogOfAPoweredApuIsNotReportedAsIdle) {
  for (const int milliseconds : {0, 900}) {
    SetPower(milliseconds, "active");
    Sample();
  }
  EXPECT_FALSE(Has("device_utilization_ratio"));
  EXPECT_THAT(Doctor("busy time", "apu0"), HasSubstr("recorded nothing"));
}

TEST_F(CommandLogTest, LogIsReadAtMostOnceASecond) {
  options.interval = absl::Milliseconds(100);
  for (int sample = 0; sample < 50; ++sample) Sample(options.interval);
  EXPECT_EQ(LogReads(), 5);
}

TEST_F(CommandLogTest, UnknownLayoutIsQuotedWithoutAddressesAndNotReportedAsIdle) {
  log = "[ 1000.000000] 7:begin job ffffff80c1230000 of 1500\n";
  Sample();
  Sample();
  EXPECT_FALSE(Has("device_utilization_ratio") || Has("process_busy_seconds"));
  EXPECT_THAT(Doctor("busy time", "apu0"),
              AllOf(HasSubstr("failing"), HasSubstr("begin job <redacted> of 1500"),
                    Not(HasSubstr("ffff"))));
}

TEST_F(CommandLogTest, ExitedProcessKeepsItsLastCommandsAndUnseenProcessHasNoName) {
  Sample();
  log = Line(1001.1, "start", 1500) + Line(1001.2, "done", 1500) + Line(1001.5, "start", 9) +
        Line(1001.8, "done", 9);
  EndProcess(1500);
  Sample();
  EXPECT_NEAR(BusyOf("a"), 0.1, 1e-9);
  EXPECT_NEAR(Value("process_busy_seconds_total{device='apu0',engine='apu'}"), 0.3, 1e-9);
  EXPECT_FALSE(Has("process_attached{device='apu0',process='a'"));
  EXPECT_TRUE(Sample().processes.empty());
}

TEST_F(CommandLogTest, PidsOfTheLogAreNotThoseOfAContainer) {
  os.links["/proc/1/ns/pid"] = "pid:[4026532999]";
  Sample();
  log = Line(1001.1, "start", 1500) + Line(1001.2, "done", 1500);
  Sample();
  EXPECT_NEAR(Value(kApuBusy), 0.1, 1e-9);
  EXPECT_FALSE(Has("process_busy_seconds_total{device='apu0',engine='apu',process='a'"));
  EXPECT_EQ(Value("process_attached{device='apu0',process='a'}"), 1);
}

TEST_F(CommandLogTest, TimeFarInTheFutureDoesNotEndTheCount) {
  Sample();
  log = Line(4e9, "start", 1500);
  Sample();
  log += Line(1002.25, "start", 1500, 2) + Line(1002.5, "done", 1500, 2);
  Sample();
  const double before = Value(kApuBusy);
  log += Line(1003.25, "start", 1500, 3) + Line(1003.5, "done", 1500, 3);
  Sample();
  EXPECT_NEAR(Value(kApuBusy) - before, 0.25, 1e-3);
}

}  // namespace
}  // namespace accelstat
