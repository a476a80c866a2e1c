#include "metrics/assembler.h"

#include "gmock/gmock.h"
#include "metrics/snapshot_json.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;

class AssemblerTest : public ::testing::Test {
 protected:
  // A second later. A probe without readings is stuck.
  std::map<std::string, double> Assemble(const std::vector<std::optional<Readings>>& probes) {
    if (!assembler_) assembler_.emplace(options, now);
    std::vector<ProbeResult> reports;
    reports.reserve(probes.size());
    for (const std::optional<Readings>& readings : probes) {
      reports.push_back({absl::StrCat("p", reports.size()),
                         readings ? std::make_shared<Readings>(*readings) : nullptr});
    }
    snapshot = assembler_->Assemble(reports, now, absl::UnixEpoch());
    now += absl::Seconds(1);
    return SeriesOf(snapshot);
  }

  // A GPU with a client for each name, each of which has been busy for `millis`.
  Readings Clients(const std::vector<std::string>& names, uint64_t millis) const {
    Readings readings{.present = true,
                      .devices = {{.bus_id = "b", .family = "gpu", .idle_without_clients = true}}};
    for (const std::string& name : names) {
      const int pid = static_cast<int>(readings.owners.size()) + 10;
      const std::string key = absl::StrCat(pid);
      readings.owners.push_back({.key = key, .pid = pid, .labels = {name}});
      readings.clients.push_back({.bus_id = "b",
                                  .id = key,
                                  .owner = key,
                                  .time = now,
                                  .engines = {{{{"e"}, Count{millis, now, KernelTimeRule(1e-3)}}}},
                                  .memory = {{"vram", Location::kDevice, 100}}});
    }
    return readings;
  }

  static std::string Busy(const std::string& labels) {
    return "process_busy_seconds_total{device='gpu0',engine='e'," + labels + "}";
  }

  AssemblerOptions options{"1.2.3"};
  Instant now;
  Snapshot snapshot;

 private:
  std::optional<Assembler> assembler_;
};

constexpr char kEngine[] = "engine_busy_seconds_total{device='gpu0',engine='e'}";

TEST_F(AssemblerTest, NamesFollowBusOrderAndAreNeverReused) {
  struct Found {
    const char *bus_id, *hardware_id, *family;
  };
  const auto names = [&](const std::vector<Found>& found) {
    Readings readings;
    for (const auto& [bus_id, hardware_id, family] : found) {
      readings.devices.push_back({.bus_id = bus_id, .hardware_id = hardware_id, .family = family});
    }
    Assemble({readings});
    std::string text;
    for (const Device& device : snapshot.devices) text += device.bus_id + "=" + device.name + " ";
    return text;
  };
  EXPECT_EQ(names({{"c", "1", "gpu"}, {"b", "1", "gpu"}, {"a", "1", "npu"}}),
            "b=gpu0 c=gpu1 a=npu0 ");
  EXPECT_EQ(names({{"c", "1", "gpu"}, {"d", "1", "gpu"}}), "c=gpu1 d=gpu2 ");
  EXPECT_EQ(names({{"b", "1", "gpu"}, {"c", "2", "gpu"}}), "b=gpu0 c=gpu3 ");
  EXPECT_EQ(names({{"c", "1", "gpu"}}), "c=gpu1 ") << "it is back in its place";
  EXPECT_EQ(names({{"c", "2", "gpu"}}), "c=gpu3 ");
}

TEST_F(AssemblerTest, OwnCountWinsAndClientsStandInWithoutAJump) {
  const auto own = [&](uint64_t millis) {
    const EngineReading engine{{"e"}, Basis::kMeasured, {{millis, now, DeviceTimeRule(1e-3)}}};
    return Readings{.devices = {{.bus_id = "b", .family = "gpu", .engines = {engine}}}};
  };
  Assemble({own(7000), Clients({"a"}, 0)});
  EXPECT_THAT(Assemble({own(7500), Clients({"a"}, 250)}),
              AllOf(Contains(Pair(kEngine, 0.5)), Contains(Key(HasSubstr("basis='measured'")))));
  EXPECT_THAT(
      Assemble({std::nullopt, Clients({"a"}, 500)}),
      AllOf(Contains(Pair(kEngine, 0.75)), Not(Contains(Key(HasSubstr("basis='measured'"))))));
  Assemble({own(8500), Clients({"a"}, 750)});
  EXPECT_THAT(Assemble({own(9000), Clients({"a"}, 1000)}), Contains(Pair(kEngine, 1.25)));
  EXPECT_EQ(snapshot.devices.size(), 1);
}

TEST_F(AssemblerTest, CoreThatIsNumberedAnewLeavesNoIdleOneBehind) {
  for (const int core : {4, 8}) {
    Readings readings = Clients({"a"}, 0);
    readings.devices[0].engines = {{{"core", core}}};
    Assemble({readings});
  }
  EXPECT_THAT(SeriesOf(snapshot), AllOf(Contains(Key(HasSubstr("core='8'"))),
                                        Not(Contains(Key(HasSubstr("core='4'"))))));
}

TEST_F(AssemblerTest, StuckProbeIsWithdrawnAndItsCountersSurvive) {
  Assemble({Clients({"a"}, 0)});
  Assemble({Clients({"a"}, 500)});
  EXPECT_THAT(Assemble({std::nullopt}), AllOf(Contains(Pair("probe_up{probe='p0'}", 0)),
                                              Contains(Pair("probe_errors_total{probe='p0'}", 1)),
                                              Not(Contains(Key(HasSubstr("gpu0"))))));
  EXPECT_THAT(Assemble({Clients({"a"}, 1500)}),
              AllOf(Contains(Pair(kEngine, 1.5)), Contains(Pair(Busy("process='a'"), 1.5))));
}

TEST_F(AssemblerTest, LumpStaysWholeInTheCounterAndStopsAtOneInTheRatio) {
  for (int i = 0; i < 4; ++i) Assemble({Clients({"a"}, 0)});
  EXPECT_THAT(Assemble({Clients({"a"}, 4000)}),
              AllOf(Contains(Pair(kEngine, 4)),
                    Contains(Pair("device_utilization_ratio{device='gpu0'}", 1))));
}

TEST_F(AssemblerTest, GroupKeepsItsCountersForFiveMinutesAndLosesItsGaugesAtOnce) {
  Assemble({Clients({"a", "a"}, 0)});
  EXPECT_THAT(
      Assemble({Clients({"a", "a"}, 250)}),
      Contains(Pair("process_memory_bytes{device='gpu0',location='device',process='a'}", 200)));
  EXPECT_EQ(snapshot.processes.size(), 2);
  now += absl::Seconds(298);
  EXPECT_THAT(Assemble({Clients({}, 0)}), AllOf(Contains(Pair(Busy("process='a'"), 0.5)),
                                                Not(Contains(Key(HasSubstr("process_memory")))),
                                                Not(Contains(Key(HasSubstr("process_attached"))))));
  now += absl::Seconds(2);
  EXPECT_THAT(Assemble({Clients({}, 0)}),
              AllOf(Not(Contains(Key(HasSubstr("process='a'")))), Contains(Pair(kEngine, 0.5))));
}

TEST_F(AssemblerTest, GroupsBeyondTheLimitAreSummedAsOther) {
  options.grouping.max_groups = 1;
  Assemble({Clients({"a", "b", "c"}, 0)});
  EXPECT_THAT(Assemble({Clients({"a", "b", "c"}, 250)}),
              AllOf(Contains(Pair(Busy("process='a'"), 0.25)),
                    Contains(Pair(Busy("process='(other)'"), 0.5)),
                    Contains(Pair("process_groups_overflow", 2))));
  EXPECT_THAT(Assemble({Clients({"a", "b", "b"}, 250)}),
              Contains(Pair("process_groups_overflow", 1)));
  EXPECT_THAT(Assemble({Clients({"b"}, 250)}), AllOf(Contains(Key(Busy("process='b'"))),
                                                     Contains(Pair("process_groups_overflow", 0))));
}

TEST_F(AssemblerTest, LivingProcessTakesTheSlotOfTheGroupThatEndedFirst) {
  for (int job = 199; job >= 100; --job) Assemble({Clients({absl::StrCat("job", job)}, 0)});
  EXPECT_THAT(
      Assemble({Clients({"server"}, 250)}),
      AllOf(Contains(Pair(Busy("process='server'"), 0.25)),
            Contains(Pair("process_groups_overflow", 0)), Not(Contains(Key(HasSubstr("(other)")))),
            Not(Contains(Key(HasSubstr("job199")))), Contains(Key(HasSubstr("job198")))));
  EXPECT_EQ(snapshot.groups.size(), 100);
}

TEST_F(AssemblerTest, NewProcessTakesNoSlotFromOneThatIsListedAfterItOrWhoseProbeIsDown) {
  options.grouping.max_groups = 1;
  Assemble({Clients({"old"}, 0), Readings()});
  EXPECT_THAT(Assemble({Clients({"new", "old"}, 0), Readings()}),
              AllOf(Contains(Key(Busy("process='old'"))), Not(Contains(Key(HasSubstr("'new'"))))));
  EXPECT_THAT(Assemble({std::nullopt, Clients({"new"}, 0)}),
              Contains(Pair("process_groups_overflow", 1)));
}

TEST_F(AssemblerTest, VanishedDeviceIsMissingUntilItReturns) {
  constexpr char kPresent[] = "device_present{device='gpu0'}";
  EXPECT_THAT(Assemble({Clients({}, 0)}), Contains(Pair(kPresent, 1)));
  EXPECT_THAT(Assemble({Readings()}), Contains(Pair(kPresent, 0)));
  now += absl::Hours(24);
  EXPECT_THAT(Assemble({std::nullopt}), Contains(Pair(kPresent, 0)));
  EXPECT_THAT(SeriesOf(*ParseSnapshot(ToJson(snapshot))), Contains(Pair(kPresent, 0)));
  EXPECT_THAT(Assemble({Clients({}, 0)}), Contains(Pair(kPresent, 1)));
}

TEST_F(AssemblerTest, DeviceIsNotMissingWhileItsProbeCannotListIt) {
  const Source listing{std::string(kDevicesSource), SourceState::kFailing};
  Assemble({Clients({}, 0), Readings()});
  for (const std::optional<Readings>& blind : std::vector<std::optional<Readings>>{
           std::nullopt, Readings{.failed = true}, Readings{.sources = {listing}}}) {
    EXPECT_THAT(Assemble({blind, Readings()}), Not(Contains(Key(HasSubstr("device_present")))));
  }
}

TEST_F(AssemblerTest, PlaceholderThatGivesWayHasNotVanished) {
  const Readings placeholder{
      .devices = {{.bus_id = "node", .family = "npu", .vendor = "v", .placeholder = true}}};
  Assemble({std::nullopt, placeholder});
  Assemble({Readings{.devices = {{.bus_id = "b", .family = "npu", .vendor = "v"}}}, placeholder});
  EXPECT_EQ(snapshot.devices.size(), 1);
  EXPECT_THAT(snapshot.missing_devices, ::testing::IsEmpty());
}

TEST_F(AssemblerTest, LimitOfZeroLeavesOutProcessesButNotTheirWork) {
  options.grouping.max_groups = 0;
  Assemble({Clients({"secret"}, 0)});
  EXPECT_THAT(Assemble({Clients({"secret"}, 250)}), Contains(Pair(kEngine, 0.25)));
  EXPECT_THAT(ToJson(snapshot), Not(HasSubstr("secret")));
}

TEST_F(AssemblerTest, PidLabelKeepsNamesakesApart) {
  options.grouping.pid_label = true;
  EXPECT_THAT(Assemble({Clients({"a", "a"}, 0)}),
              AllOf(Contains(Key(Busy("process='a',pid='10'"))),
                    Contains(Key(Busy("process='a',pid='11'")))));
}

TEST_F(AssemblerTest, NamesThatCleanToTheSameTextMakeOneSeries) {
  Assemble({Clients({"\xff", "\\xff"}, 0)});
  EXPECT_THAT(Assemble({Clients({"\xff", "\\xff"}, 250)}),
              Contains(Pair(Busy("process='\\\\xff'"), 0.5)));
}

TEST_F(AssemblerTest, JsonLeavesOutWhatIsUnknown) {
  Assemble({Readings{.devices = {{.bus_id = "b", .family = "npu", .model = "a \"b\""}}}});
  EXPECT_THAT(ToJson(snapshot),
              AllOf(::testing::StartsWith(R"({"version":1,"time":"1970-01-01T00:00:00.000Z",)"),
                    HasSubstr(R"({"device":"npu0","kind":"npu","model":"a \"b\"","bus_id":"b",)"),
                    Not(HasSubstr("utilization")), Not(HasSubstr("null"))));
}

}  // namespace
}  // namespace accelstat
