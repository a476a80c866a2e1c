#include <list>
#include <random>

#include "gmock/gmock.h"
#include "metrics/assembler.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

class CounterProperty : public ::testing::TestWithParam<int> {
 protected:
  uint64_t UpTo(uint64_t most) { return random_() % (most + 1); }
  bool OneIn(uint64_t chances) { return random_() % chances == 0; }

  // Never negative, whatever the reading.
  void Feed(uint64_t raw, const CountRule& rule) {
    const double gain = counter_.Advance({raw, time, rule}, {absl::Seconds(0), absl::Seconds(1)});
    ASSERT_GE(gain, 0);
    total += gain;
    time += absl::Seconds(1);
  }

  double total = 0;
  Instant time;

 private:
  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  Counter counter_;
};

TEST_P(CounterProperty, WrapsAndGapsLoseNothing) {
  const CountRule rule = EnergyRule(1, 100'000);
  const uint64_t start = UpTo(99'999);
  uint64_t truth = 0;
  Feed(start, rule);
  for (int i = 0; i < 2000; ++i) {
    truth += UpTo(1500);
    if (OneIn(5)) {
      time += absl::Seconds(1);
    } else {
      Feed((start + truth) % rule.modulus, rule);
    }
  }
  Feed((start + truth) % rule.modulus, rule);
  EXPECT_DOUBLE_EQ(total, static_cast<double>(truth));
}

TEST_P(CounterProperty, DipsAndLumpsEndAtTheTruthAndNeverPassIt) {
  const CountRule rule = KernelTimeRule(1e-3);
  const uint64_t start = 10'000 + UpTo(1'000'000);
  uint64_t truth = 0;
  uint64_t shown = 0;
  Feed(start, rule);
  for (int i = 0; i < 2000; ++i) {
    truth += UpTo(1000);
    if (OneIn(3)) shown = truth;
    Feed(start + shown - (OneIn(4) ? UpTo(5000) : 0), rule);
    ASSERT_LE(total, static_cast<double>(truth) * 1e-3 + 1e-6);
  }
  Feed(start + truth, rule);
  EXPECT_NEAR(total, static_cast<double>(truth) * 1e-3, 1e-6);
}

TEST_P(CounterProperty, ResetsLoseNothingThatWasSeen) {
  const CountRule rule = DeviceTimeRule(1e-3);
  uint64_t raw = 50'000;
  uint64_t truth = 0;
  Feed(raw, rule);
  for (int i = 0; i < 2000; ++i) {
    if (raw > 5000 && i < 1990 && OneIn(20)) raw = 0;
    const uint64_t step = UpTo(1000);
    truth += step;
    raw += step;
    Feed(raw, rule);
  }
  EXPECT_NEAR(total, static_cast<double>(truth) * 1e-3, 1e-6);
}

TEST_P(CounterProperty, GarbageNeverOutrunsTheRule) {
  const CountRule rule = EnergyRule(1e-6, OneIn(2) ? 0 : uint64_t{1} << 38U);
  for (int i = 0; i < 2000; ++i) {
    const double before = total;
    Feed(UpTo(UINT64_MAX - 1) >> UpTo(63), rule);
    ASSERT_LE(total - before, rule.max_per_second * (i + 1) + rule.max_burst);
  }
}

TEST_P(CounterProperty, ClientsThatComeAndGoAddUpForTheEngineAndForTheirGroups) {
  struct Client {
    int id;
    std::string name;
    Instant opened;
    uint64_t millis = 0;
  };
  Assembler assembler({"test"}, time);
  std::list<Client> clients;
  std::map<std::string, double> truth;
  std::map<std::string, double> series;
  for (int i = 0; i < 200; ++i) {
    clients.remove_if([&](const Client&) { return OneIn(8); });
    if (OneIn(2)) clients.push_back({i, OneIn(2) ? "a" : "b", time});
    time += absl::Seconds(1);
    auto readings = std::make_shared<Readings>();
    readings->devices = {{.bus_id = "bus", .family = "gpu", .idle_without_clients = true}};
    for (Client& client : clients) {
      const uint64_t step = UpTo(200);
      client.millis += step;
      truth[client.name] += static_cast<double>(step) * 1e-3;
      const std::string id = std::to_string(client.id);
      const ClientEngineReading engine{{"e"}, Count{client.millis, time, KernelTimeRule(1e-3)}};
      readings->clients.push_back({"bus", id, id, time, client.opened, {{engine}}});
      readings->owners.push_back({.key = id, .labels = {client.name}});
    }
    series = SeriesOf(assembler.Assemble({{"test", readings}}, time, absl::UnixEpoch()));
    ASSERT_NEAR(series["engine_busy_seconds_total{device='gpu0',engine='e'}"],
                truth["a"] + truth["b"], 1e-6);
    ASSERT_NEAR(series["process_busy_seconds_total{device='gpu0',engine='e',process='a'}"],
                truth["a"], 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, CounterProperty, ::testing::Range(1, 11));

}  // namespace
}  // namespace accelstat
