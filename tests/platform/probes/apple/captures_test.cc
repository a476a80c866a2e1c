// The expected values are those of the captures' SOURCES.md.
#include "tests/support/captures.h"

#include <simdjson.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "platform/os/files.h"
#include "platform/probes/apple/clock_tables.h"
#include "platform/probes/apple/energy_counters.h"
#include "tests/platform/probes/apple/mac_rig.h"

namespace accelstat {
namespace {

using ::testing::ElementsAre;

class AppleCapturesTest : public MacRig {
 protected:
  void SetUp() override { NEEDS_CAPTURES(); }

  simdjson::dom::element Json(const std::string& name) {
    simdjson::dom::element root;
    EXPECT_FALSE(parser_.parse(Capture("apple/" + name)).get(root));
    return root;
  }
  static std::string Text(simdjson::simdjson_result<simdjson::dom::element> value) {
    std::string_view text;
    return value.get(text) == simdjson::SUCCESS ? std::string(text) : "";
  }
  static int64_t Number(simdjson::simdjson_result<simdjson::dom::element> value) {
    int64_t number = 0;
    return value.get(number) == simdjson::SUCCESS ? number : 0;
  }
  static std::vector<simdjson::dom::element> Items(
      simdjson::simdjson_result<simdjson::dom::element> value) {
    simdjson::dom::array array;
    std::vector<simdjson::dom::element> items;
    if (value.get(array) != simdjson::SUCCESS) return items;
    for (const simdjson::dom::element item : array) items.push_back(item);
    return items;
  }

  // Takes one sample with all of `deltas` at 0, and a second with their values.
  void Replay(const std::map<std::string, std::vector<FakeMac::Channel>>& deltas, double seconds) {
    mac.channels = deltas;
    for (auto& [subject, channels] : mac.channels) {
      for (FakeMac::Channel& channel : channels) {
        channel.value = 0;
        for (auto& state : channel.states) state.second = 0;
      }
    }
    SampleAfter();
    mac.channels = deltas;
    SampleAfter(seconds);
  }

  // Returns the joules of the CPU, GPU, DRAM and ANE. If the table has no values, the `marked` rows
  // get 1 J and the other rows a small amount.
  std::vector<double> ReplayTable(const std::string& name,
                                  const std::vector<std::string>& marked = {}) {
    std::vector<FakeMac::Channel> channels;
    for (const std::string_view line :
         absl::StrSplit(Capture("apple/" + name), '\n', absl::SkipEmpty())) {
      const std::vector<std::string> cells = absl::StrSplit(line, '\t');
      const bool counted = std::count(marked.begin(), marked.end(), cells[0]) > 0;
      const int64_t made_up = counted ? (cells.back() == "nJ" ? 1'000'000'000 : 1000) : 7;
      channels.push_back(
          {cells[0], cells.back(), cells.size() == 3 ? std::stoll(cells[1]) : made_up});
    }
    Replay({{"Energy Model", channels}}, 1);
    return {Value("host_cpu_energy_joules_total"), Value("energy_joules_total{device='gpu0'}"),
            Value("host_dram_energy_joules_total"), Value("energy_joules_total{device='ane0'}")};
  }
  static auto Near(const std::vector<double>& values) {
    return ::testing::Pointwise(::testing::DoubleNear(1e-6), values);
  }

 private:
  simdjson::dom::parser parser_;
};

TEST_F(AppleCapturesTest, M1MaxEnergy) {
  EXPECT_THAT(ReplayTable("ioreport-m1max-energy-delta.tsv"), Near({1.701, 0.009105, 0.358, 0}));
}

TEST_F(AppleCapturesTest, M4Energy) {
  EXPECT_THAT(ReplayTable("ioreport-m4-energy-delta.tsv"), Near({2.174, 0, 0.061, 0}));
}

TEST_F(AppleCapturesTest, M4ProEnergy) {
  EXPECT_THAT(ReplayTable("ioreport-m4pro-energy-delta.tsv"), Near({2.118, 0.080707, 0.078, 0}));
}

TEST_F(AppleCapturesTest, M1UltraCountsSevenOfItsChannels) {
  EXPECT_THAT(ReplayTable("ioreport-m1ultra-macos27-energy-channels.tsv",
                          {"ANE0_0", "ANE0_1", "DRAM0_0", "DRAM0_1", "DIE_0_CPU Energy",
                           "DIE_1_CPU Energy", "GPU Energy"}),
              Near({2, 1, 2, 2}));
}

TEST_F(AppleCapturesTest, M1MaxDelta) {
  const std::vector<uint32_t> fast = {600,  828,  1056, 1296, 1524, 1752, 1980, 2208,
                                      2448, 2676, 2904, 3036, 3132, 3168, 3228};
  mac.services["AppleARMIODevice"] = {
      {.name = "pmgr",
       .properties = {
           {"voltage-states1-sram", ClockTable({600, 972, 1332, 1704, 2064}, 1'000'000)},
           {"voltage-states5-sram", ClockTable(fast, 1000)},  // In kilohertz, as from the M4 on.
           {"voltage-states9", ClockTable({0, 388, 486, 648, 777, 972, 1296}, 1'000'000)}}}};
  const simdjson::dom::element root = Json("ioreport-m1max-macos26-delta.json");
  std::map<std::string, std::vector<FakeMac::Channel>> deltas;
  for (const simdjson::dom::element row : Items(root["channels"])) {
    FakeMac::Channel channel{Text(row["name"]), Text(row["unit"]), Number(row["value"])};
    for (const simdjson::dom::element state : Items(row["states"])) {
      channel.states.emplace_back(Text(state["name"]), Number(state["residency"]));
    }
    const std::string subgroup = Text(row["subgroup"]);
    deltas[Text(row["group"]) + (subgroup.empty() ? "" : "/" + subgroup)].push_back(channel);
  }
  Replay(deltas, static_cast<double>(Number(root["intervalNs"])) / 1e9);

  EXPECT_EQ(Value("power_watts{device='ane0'}"), 0);
  EXPECT_NEAR(Value("power_watts{device='gpu0'}"), 0.3779, 5e-5);
  EXPECT_NEAR(*snapshot.host->cpu_energy_joules->rate, 1.4627, 5e-5);
  EXPECT_NEAR(*snapshot.host->dram_energy_joules->rate, 1.6611, 5e-5);
  EXPECT_NEAR(*snapshot.devices[0].awake.at(0).ratio, 0.5879, 5e-5);
  EXPECT_EQ(Value("frequency_hertz{device='gpu0',clock='gpu'}"), 388e6);
  EXPECT_NEAR(Value("host_cpu_frequency_hertz{cpu_cluster='ECPU'}"), 1921e6, 5e5);
  EXPECT_NEAR(Value("host_cpu_frequency_hertz{cpu_cluster='PCPU'}"), 2242e6, 5e5);
  EXPECT_NEAR(Value("host_cpu_frequency_hertz{cpu_cluster='PCPU1'}"), 2093e6, 5e5);
  EXPECT_FALSE(Has("awake_seconds_total{device='ane0'")) << "AVEMSR is no ANE";
}

TEST_F(AppleCapturesTest, M1MaxGpuClients) {
  const ValueTree root = *ParsePlist(Capture("apple/ioreg-m1max-macos26-gpu-clients.plist"));
  options.watch = *WatchList::Parse("p*");
  Gpu().properties["PerformanceStatistics"] = root["PerformanceStatistics"];
  Gpu().children = {Client(1, 1, {})};
  SampleLive();
  // The clients are new, so all their time counts if enough days pass for it to be plausible.
  for (const ValueTree& client : root["clients"].items()) {
    const std::string creator(client["IOUserClientCreator"].text());
    const int pid = std::stoi(creator.substr(4));
    mac.processes[pid] = {.name = absl::StrCat("p", pid)};
    Gpu().children.push_back(
        {.type = "AGXDeviceUserClient",
         .id = *client["id"].count(),
         .properties = {{"IOUserClientCreator", creator}, {"AppUsage", client["AppUsage"]}}});
  }
  SampleAfter(3 * 24 * 3600);
  // WindowServer has nearly all the time. The driver's own percentage, 100, is not used.
  EXPECT_NEAR(Value("device_utilization_ratio{device='gpu0'}"), 235679.0 / (3 * 24 * 3600), 1e-3);
  EXPECT_EQ(Value("memory_used_bytes{device='gpu0',location='system'}"), 752566272);
  EXPECT_EQ(snapshot.processes.size(), 9);
  std::map<std::string, uint64_t> nanoseconds;
  for (const ClientReading& client : results[1].readings->clients) {
    nanoseconds[client.owner] = client.engines->at(0).busy->raw;
  }
  EXPECT_EQ(nanoseconds.at("process 418 100000000"), 235678689864541);
  EXPECT_EQ(nanoseconds.at("process 952 100000000"), 361812749);
  EXPECT_EQ(nanoseconds.at("process 425 100000000"), 0);
}

TEST_F(AppleCapturesTest, M5MaxTables) {
  const std::string text = Capture("apple/ioreg-m5max-pmgr-excerpt.txt");
  const auto bytes = [&](const std::string& key) {
    const std::string_view hex = *FindValue(text, '"' + key + '"', '=');
    std::string decoded;
    EXPECT_TRUE(absl::HexStringToBytes(hex.substr(1, hex.size() - 2), &decoded));
    return decoded;
  };
  EXPECT_THAT(apple::ParseClusterTables(bytes("acc-clusters")), ElementsAre(22, 23, 5));
  EXPECT_THAT(apple::ParseClockTable(bytes("voltage-states14")),
              ElementsAre(338e6, 486e6, 636e6, 796e6, 888e6, 988e6, 1084e6, 1182e6, 1278e6, 1374e6,
                          1470e6, 1578e6, 1620e6));
  EXPECT_THAT(apple::ParseClockTable(bytes("voltage-states5")), ElementsAre());

  mac.services["AppleARMIODevice"] = {
      {.name = "pmgr",
       .properties = {{"acc-clusters", ValueTree::Data{bytes("acc-clusters")}},
                      {"voltage-states23-sram", ClockTable({1344}, 1000)}}}};
  apple::ClockTables tables;
  ASSERT_TRUE(tables.Load(os).ok());
  EXPECT_THAT(tables.ForCluster("MCPU1"), ElementsAre(1344e6));
  EXPECT_THAT(tables.ForCluster("MCPU0"), ElementsAre());
}

TEST_F(AppleCapturesTest, M1MaxMemory) {
  const simdjson::dom::element root = Json("vmstat-m1max-macos26.json");
  const auto pages = [&](const char* key) { return static_cast<uint32_t>(Number(root[key])); };
  mac.memory_pages = {{0, pages("freeCount")},         {4, pages("activeCount")},
                      {8, pages("inactiveCount")},     {12, pages("wireCount")},
                      {88, pages("purgeableCount")},   {92, pages("speculativeCount")},
                      {128, pages("compressorCount")}, {136, pages("externalCount")},
                      {140, pages("internalCount")}};
  mac.SetNumbers("hw.memsize", Number(root["total"]));
  mac.SetNumbers("hw.pagesize", pages("pageSize"));
  mac.SetNumbers("kern.memorystatus_vm_pressure_level", pages("pressureLevel"));
  mac.SetNumbers("vm.swapusage", Number(root["swapTotal"]), int64_t{1}, Number(root["swapUsed"]), 0,
                 0);
  SampleAfter();
  EXPECT_EQ(Value("host_memory_total_bytes"), 68719476736);
  EXPECT_EQ(Value("host_memory_available_bytes"), 68719476736 - 49458528256);
  EXPECT_EQ(Value("host_swap_total_bytes"), 2147483648);
  EXPECT_EQ(Value("host_swap_used_bytes"), 818020352);
  EXPECT_EQ(Value("host_memory_pressure_level"), 1);
}

}  // namespace
}  // namespace accelstat
