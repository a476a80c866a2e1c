// Constructed tables, with the columns of RKNN Toolkit2 1.5 and 2.3.

#include <gmock/gmock.h>

#include <string>

#include "tests/profiles/reading.h"

namespace accelstat::profiles {
namespace {

using ::testing::HasSubstr;

// The cell MacUsage is blank for most layers.
constexpr char kRknnTimed[] = R"(--------------------------------------------
ID   OpType          DataType Target InputShape              OutputShape   Cycles(DDR/NPU/Total)    Time(us)   MacUsage(%)       WorkLoad(0/1/2)    RW(KB)   FullName
--------------------------------------------
1    InputOperator   UINT8    CPU    \                       (1,3,64,64)   0/0/0                    10                           0.0%/0.0%/0.0%     0        InputOperator:frame
2    ConvRelu        INT8     NPU    (1,3,64,64),(8,3,3,3)   (1,8,32,32)   900/400/900              300        2.50/0.00/0.00    100.0%/0.0%/0.0%   12       Conv:stem
3    GridSample      INT8     CPU    (1,8,32,32),...         (1,8,32,32)   0/0/0                    670                          0.0%/0.0%/0.0%     8        GridSample:warp
4    OutputOperator  INT8     CPU    (1,8,32,32)             \             0/0/0                    20                           0.0%/0.0%/0.0%     8        OutputOperator:boxes
--------------------------------------------
Total Operator Elapsed Per Frame Time(us): 1000
)";

constexpr char kRknnConverted[] =
    R"(D RKNN: [10:00:00.001] ID   OpType          DataType Target InputShape    OutputShape   DDR Cycles   NPU Cycles   Total Cycles   Time(us)   MacUsage(%)   RW(KB)   FullName
D RKNN: [10:00:00.001] 0    InputOperator   INT8     CPU    \             (1,3,64,64)   0            0            0              0          \             12.00    InputOperator:frame
D RKNN: [10:00:00.001] 1    ConvRelu        INT8     NPU    (1,3,64,64)   (1,8,32,32)   900          400          900            0          \             12.00    Conv:stem
D RKNN: [10:00:00.001] 2    GridSample      INT8     CPU    (1,8,32,32)   (1,8,32,32)   0            0            0              0          \             8.00     GridSample:warp
D RKNN: [10:00:00.002] <<<<<<<< end: a pass
D RKNN: [10:00:00.002] 1    Conv            INT8     (1,8,32,32) | 0x00001000
)";

TEST(RknnTest, LayersHaveTheirTargetAndTime) {
  const Profile profile = ReadValid(kRknnTimed);
  EXPECT_EQ(profile.format, "rknn");
  EXPECT_EQ(NotesOf(profile), "");
  EXPECT_MICROSECONDS(EntryOf(profile.types, "GridSample", Place::kCpu).cost.per_run, 670);
  EXPECT_MICROSECONDS(EntryOf(profile.nodes, "Conv:stem", Place::kAccelerator).cost.per_run, 300);
  EXPECT_MICROSECONDS(EntryOf(profile.devices, "CPU", Place::kCopy).cost.per_run, 10 + 20);
  ExpectRobust(kRknnTimed, 7);
}

TEST(RknnTest, ConversionLogGivesOnlyThePlacement) {
  const Profile profile = ReadValid(kRknnConverted);
  EXPECT_EQ(profile.unit, Unit::kNodes);
  EXPECT_EQ(profile.nodes.size(), 2U);
  EXPECT_EQ(profile.skipped, 0U);
  EXPECT_EQ(EntryOf(profile.types, "GridSample", Place::kCpu).cost.per_run, 1);
}

TEST(RknnTest, RepeatedTablesGiveMeansAndIgnoreTheConversion) {
  std::string slower = kRknnTimed;
  slower.replace(slower.find("670"), 3, "870");
  const Profile profile = ReadValid(kRknnConverted + slower + kRknnTimed);
  EXPECT_EQ(profile.nodes.size(), 4U);
  EXPECT_MICROSECONDS(EntryOf(profile.types, "GridSample").cost.per_run, (670 + 870) / 2.0);
  EXPECT_THAT(NotesOf(profile), HasSubstr("2 tables"));
}

TEST(RknnTest, ThreeColumnsOfCyclesAreNotTakenForTheTime) {
  const Profile profile = ReadValid(
      "ID OpType DataType Target InputShape OutputShape DDRCycles NPUCycles MaxCycles Time(us) "
      "FullName\n"
      "1  Conv   INT8     NPU    (1,3,8,8)  (1,3,8,8)   900       400       900       30       "
      "Conv:a\n");
  EXPECT_MICROSECONDS(EntryOf(profile.types, "Conv").cost.per_run, 30);
}

TEST(RknnTest, CutTableSaysSo) {
  const std::string text = kRknnTimed;
  const Profile profile = ReadValid(text.substr(0, text.find("670") + 2));
  EXPECT_EQ(profile.nodes.size(), 2U);
  EXPECT_EQ(profile.skipped, 1U);
  EXPECT_THAT(NotesOf(profile), HasSubstr("ends early"));
}

}  // namespace
}  // namespace accelstat::profiles
