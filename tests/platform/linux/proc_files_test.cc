#include "platform/linux/proc_files.h"

#include <numeric>

#include "gmock/gmock.h"
#include "tests/support/captures.h"

namespace accelstat {
namespace {

TEST(ProcStat, CapturesGiveTheirTotals) {
  NEEDS_CAPTURES();
  struct Case {
    const char* file;
    size_t cpus, modes;
    uint64_t total, busy;
  };
  for (const Case& expected : {Case{"stat-steal.txt", 4, 8, 134995333, 41468},
                               Case{"stat-hotplug-before.txt", 4, 8, 5664381, 116184},
                               Case{"stat-7-columns.txt", 1, 7, 34715719, 327209}}) {
    SCOPED_TRACE(expected.file);
    const auto cpus = ParseProcStat(Capture(std::string("host/") + expected.file));
    ASSERT_TRUE(cpus.ok());
    EXPECT_EQ(cpus->size(), expected.cpus);
    uint64_t total = 0;
    uint64_t idle = 0;
    for (const CpuTicks& cpu : *cpus) {
      ASSERT_EQ(cpu.by_mode.size(), expected.modes);
      total = std::accumulate(cpu.by_mode.begin(), cpu.by_mode.end(), total);
      idle += cpu.by_mode[3] + cpu.by_mode[4];
    }
    // The expected sums are those of the first line, which the kernel rounds down once for each
    // mode, and not once for each CPU.
    const uint64_t rounding = (expected.cpus - 1) * expected.modes;
    EXPECT_LE(expected.total - total, rounding);
    EXPECT_LE(expected.busy - (total - idle), rounding);
  }
}

TEST(ProcStat, RejectsEmptyTruncatedOrGarbledText) {
  for (const char* text :
       {"", "cpu  1 2 3 4\n", "cpu0 1 2 3 4", "cpu0 1 2 3 4\ncp", "cpu0 1 x 3 4\n",
        "cpu0 1 2 3 4 5\ncpu1 1 2 3 4\n", "cpu0 1 2 3 4\ncpu0 1 2 3 4\n"}) {
    EXPECT_FALSE(ParseProcStat(text).ok()) << text;
  }
}

TEST(MemInfo, CapturesGiveTotalAndAvailable) {
  NEEDS_CAPTURES();
  struct Case {
    const char* file;
    uint64_t total, available;
    bool estimated;
  };
  for (const Case& expected : {Case{"raspberry-pi-5", 8323276800, 4360081408, false},
                               Case{"ampere-altra", 33134252032, 31046574080, false},
                               Case{"old-header", 260579328, 215199744, false},
                               Case{"no-memavailable", 63120797696, 52983070720, true}}) {
    SCOPED_TRACE(expected.file);
    const auto info = ParseMemInfo(Capture(std::string("host/meminfo-") + expected.file + ".txt"));
    ASSERT_TRUE(info.ok());
    EXPECT_EQ(info->total_bytes, expected.total);
    EXPECT_EQ(info->available_bytes, expected.available);
    EXPECT_EQ(info->available_estimated, expected.estimated);
  }
}

TEST(MemInfo, TruncatedNumberIsUnknown) {
  const auto info = ParseMemInfo("MemTotal: 1000 kB\nMemAvailable: 50");
  ASSERT_TRUE(info.ok());
  EXPECT_EQ(info->available_bytes, std::nullopt);
  EXPECT_EQ(info->swap_total_bytes, std::nullopt);
}

TEST(Pressure, ParsesOnlyACompleteSomeTotal) {
  EXPECT_EQ(*ParsePressure("some avg10=0.00 total=1234\nfull avg10=0.00 total=5\n"), 1234);
  EXPECT_FALSE(ParsePressure("some avg10=0.00 total=12").ok());
}

}  // namespace
}  // namespace accelstat
