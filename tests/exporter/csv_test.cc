#include "exporter/views/csv.h"

#include "gmock/gmock.h"
#include "tests/exporter/example.h"

namespace accelstat {
namespace {

std::string Rows(std::string_view fields, const Snapshot& snapshot = Example()) {
  return CsvLayout::Parse(fields).value().Rows(snapshot);
}

TEST(Csv, FieldsDecideWhatARowIs) {
  EXPECT_EQ(Rows("time,host_cpu_busy_ratio"), "1970-01-01T00:00:00.000Z,0.25\n");
  EXPECT_EQ(Rows("device,frequency_hertz,awake_ratio"), "gpu0,2400000000,\nnpu0,,0.43\n");
  EXPECT_EQ(Rows("device,engine,engine_busy_ratio"),
            "gpu0,render,0.125\ngpu0,compute,0.75\nnpu0,,\n");
  EXPECT_EQ(Rows("pid,process_cpu_ratio"), "7,4\n42,0.5\n");
  EXPECT_EQ(Rows("device,pid,process_busy_ratio"), "gpu0,42,0.75\nnpu0,,\n,7,\n");
  EXPECT_EQ(Rows("engine,pid,process_busy_ratio"), "render,42,0.125\ncompute,42,0.75\n,,\n,7,\n");
}

TEST(Csv, MachineWithoutDevicesStillHasARow) { EXPECT_EQ(Rows("device", Snapshot()), "\"\"\n"); }

TEST(Csv, NamesAreQuotedAndCannotBecomeFormulas) {
  Snapshot snapshot;
  for (const char* name : {"=1+1", "-2", " @x", "a,\"b\"", "a;=1"})
    snapshot.processes.push_back({.labels = {name}});
  EXPECT_EQ(Rows("process", snapshot), "'=1+1\n'-2\n' @x\n\"a,\"\"b\"\"\"\n\"a;=1\"\n");
}

TEST(Csv, UnknownFieldIsNamed) {
  EXPECT_THAT(CsvLayout::Parse("device,colour").status().message(),
              ::testing::HasSubstr("'colour'"));
}

}  // namespace
}  // namespace accelstat
