#include "exporter/views/table/table.h"

#include "absl/strings/str_split.h"
#include "exporter/views/units.h"
#include "gmock/gmock.h"
#include "tests/exporter/example.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Table, ShowsDevicesProcessesAndTheHost) {
  EXPECT_EQ("\n" + RenderTable(Example(), Charset::kUtf8), R"(
DEVICE   MODEL                        BUSY         MEMORY   POWER    CLOCK  TEMP
gpu0     Arc A770                      75%   6.0/16.0 GiB   120 W 2400 MHz  61°C
         compute 75%  render 12%
npu0     intel_vpu               awake 43%              -       -        -     -

     PID USER     PROCESS               DEVICE   LOAD              MEMORY    CPU
      42 user     python3 chat.py       gpu0     compute 75%      5.0 GiB    50%
                                                 render 12%
         pod ml/llm-0  container main  +1.0 GiB of system memory
       7 root     ollama                none     -                      -   400%

CPU 25% of 8   DRAM 8.0/32.0 GiB

Missing figures:
- npu0 load: no source gives this for the device. The runtime's profile would
  tell where a model ran: see run --profile.
- npu0 memory, power, clock, temperature: no source gives this for the device.
)");
}

TEST(Table, MarksLowerBoundsAndEstimatesAndSaysWhatPrivilegeWouldAdd) {
  Snapshot snapshot = Example();
  snapshot.devices[0].clients_incomplete = true;
  snapshot.devices[0].memory[0].basis = Basis::kClients;
  snapshot.probes = {{.name = "intel",
                      .present = true,
                      .up = true,
                      .sources = {{"energy", SourceState::kDenied},
                                  {"energy", SourceState::kDenied},
                                  {"fans", SourceState::kAbsent}}}};
  EXPECT_THAT(
      RenderTable(snapshot, Charset::kUtf8),
      AllOf(HasSubstr("≥75%  ~6.0/16.0 GiB"), HasSubstr("compute ≥75%"), HasSubstr("~ estimate"),
            HasSubstr("\nMore privilege would add: energy (see doctor)\n")));
  EXPECT_THAT(RenderTable(snapshot, Charset::kAscii), AllOf(HasSubstr(">=75%"), HasSubstr("61 C")));
}

TEST(Table, StaysWithinEightyColumnsWhateverTheNames) {
  std::string wide;
  for (int i = 0; i < 100; ++i) wide += "模x";
  Snapshot snapshot = Example();
  snapshot.devices[0].model = snapshot.devices[0].engines[0].id.name = wide;
  snapshot.processes[1].labels = {wide, wide, wide, wide};
  snapshot.processes[1].user = snapshot.processes[1].devices[0].engines[1].id.name = wide;
  for (const Charset charset : {Charset::kUtf8, Charset::kAscii}) {
    const std::string table = RenderTable(snapshot, charset);
    for (const std::string_view line : absl::StrSplit(table, '\n'))
      EXPECT_LE(Columns(line), 80) << line;
  }
  EXPECT_EQ(Columns(wide), 300);
}

TEST(Units, SmallLoadIsNotRoundedToZero) {
  EXPECT_EQ(Percent(0), "0%");
  EXPECT_EQ(Percent(0.0003), "0.1%");
  EXPECT_EQ(Percent(std::nullopt), "-");
}

TEST(Units, BytesHaveAtMostThreeDigits) {
  EXPECT_EQ(Bytes(999), "999 B");
  EXPECT_EQ(Bytes(1023 << 20), "1.0 GiB");
  EXPECT_EQ(Bytes(UINT64_MAX), "16.0 EiB");
  EXPECT_EQ(BytesOf(uint64_t{8} << 30U, uint64_t{2} << 40U), "8.0/2048 GiB");
}

}  // namespace
}  // namespace accelstat
