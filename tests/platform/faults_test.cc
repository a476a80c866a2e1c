// Whatever goes wrong at the door, no series is false in form, and all is as before afterwards.
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "metrics/snapshot_json.h"
#include "platform/os/files.h"
#include "platform/sampler/sampler.h"
#include "tests/support/busy_machine.h"
#include "tests/support/rig.h"

namespace accelstat {
namespace {

using SeriesValues = std::map<std::string, double>;

bool NameEndsIn(const std::string& series, std::string_view end) {
  return series.substr(0, series.find('{')).ends_with(end);
}

class FaultRig : public ::testing::Test {
 protected:
  // The probes go before their machine.
  ~FaultRig() override { sample = nullptr; }

  // A second later. Checks what must always hold.
  void Step() {
    machine->Tick();
    snapshot = sample();
    const SeriesValues before = std::exchange(series, SeriesOf(snapshot));
    for (const auto& [name, value] : series) {
      const auto last = before.find(name);
      const double least = last != before.end() && NameEndsIn(name, "_total") ? last->second
                           : NameEndsIn(name, "_celsius")                     ? -273
                                                                              : 0;
      if (!std::isfinite(value) || value < least || (NameEndsIn(name, "_ratio") && value > 1)) {
        ADD_FAILURE() << name << " is " << value << " at " << machine->shared_os->Now();
      }
    }
    EXPECT_EQ(ParseSnapshot(ToJson(snapshot)).status(), absl::OkStatus());
  }

  void Pass(int seconds) {
    for (int second = 0; second < seconds; ++second) Step();
  }

  // The gauges, and what each counter gains in four seconds. Under a steady load it is steady.
  SeriesValues Picture() {
    const SeriesValues before = series;
    Pass(4);
    std::map<std::string, std::string> names;
    for (const Device& device : snapshot.devices) {
      const std::string family = device.name.substr(0, device.name.find_first_of("0123456789"));
      if (nameless) names["'" + device.name + "'"] = "'" + device.vendor + " " + family + "'";
    }
    SeriesValues picture;
    for (const auto& [name, value] : series) {
      if (name.starts_with("probe_duration")) continue;
      if (nameless && name.starts_with("device_info")) continue;
      const bool counts = NameEndsIn(name, "_total") && before.contains(name);
      picture[absl::StrReplaceAll(name, names)] = counts ? value - before.at(name) : value;
    }
    return picture;
  }

  static void ExpectFigures(const SeriesValues& expected, const SeriesValues& picture) {
    for (const auto& [name, value] : expected) {
      if (name.starts_with("probe_errors")) continue;
      EXPECT_NEAR(picture.contains(name) ? picture.at(name) : NAN, value, 1e-6) << name;
    }
  }

  void ExpectHealth(const SeriesValues& expected, const SeriesValues& picture) const {
    ExpectFigures(expected, picture);
    for (const ProbeState& probe : snapshot.probes) {
      for (const Source& source : probe.sources) {
        if (source.state != SourceState::kFailing) continue;
        ADD_FAILURE() << source.name << " still fails: " << source.detail;
      }
    }
  }

  // Returns the picture of health.
  SeriesValues WarmUp() {
    sample();
    machine->AwaitTool();
    Pass(16);
    SeriesValues healthy = Picture();
    int engines = 0;
    for (const auto& [name, gain] : healthy) {
      engines += name.starts_with("engine_busy_seconds_total") && gain > 0.99 ? 1 : 0;
    }
    EXPECT_EQ(engines, machine->shared_os->IsMac() ? 2 : 5) << "each device is seen at work";
    return healthy;
  }

  std::unique_ptr<BusyMachine> machine;
  std::function<Snapshot()> sample;
  bool nameless = false;  // A picture tells devices only by their vendor and family.
  Snapshot snapshot;
  SeriesValues series;
};

// The probes take turns on one thread, so that a seed always gives the same faults. A read that
// stalls is one during which seconds pass.
class SeededFaults : public FaultRig,
                     public ::testing::WithParamInterface<std::tuple<bool, unsigned>> {
 protected:
  SeededFaults() {
    machine = std::get<0>(GetParam()) ? MakeBusyMac() : MakeBusyLinux();
    machine->shared_os->plan = [this,
                                own = std::this_thread::get_id()](const std::string& subject) {
      return std::this_thread::get_id() == own && stormy ? Plan(subject) : Fault();
    };
  }

  void Start() {
    const auto sampler = std::make_shared<SteppedSampler>(machine->shared_os, machine->options);
    sample = [this, sampler] {
      // Some faults fall between samples.
      for (int skips = stormy && Below(8) == 0 ? Below(4) : 0; skips > 0; --skips) {
        sampler->Skip();
        machine->Tick();
      }
      return sampler->Sample();
    };
  }

  // Only the raw generator gives the same numbers with each standard library.
  int Below(int count) { return static_cast<int>(random() % count); }

  Fault Plan(const std::string& subject) {
    const bool mid_read = subject != "neuron-monitor";
    if (mid_read && Below(300) == 0) Upset();
    // Some faults last, as a driver's do.
    const auto [spell, is_new] = spells.try_emplace(subject);
    auto& [fault, calls_left] = spell->second;
    if (is_new || --calls_left < 0) {
      const Fault::Kind kind = Below(2) == 0 ? Fault::Kind::kError : Fault::Kind::kGarbage;
      fault = {Below(mid_read ? one_in : 20) == 0 ? kind : Fault::Kind::kNone, random()};
      calls_left = Below(4) == 0 ? Below(mid_read ? 8 : 3) : 0;
    }
    return fault;
  }

  void Upset() {
    switch (Below(6)) {
      case 0:
      case 1: {
        const int job = Below(BusyMachine::kJobs);
        return machine->Restart(job, {.same_pid = Below(2) == 0});
      }
      case 2: {
        const int device = Below(BusyMachine::kDevices);
        return machine->SetPlugged(device, Below(3) > 0);
      }
      case 3:
        machine->shared_os->wall_step_seconds += Below(1000) - 500;
        return;
      case 4:
        return machine->Suspend(Below(100'000));
      default:
        for (int seconds = Below(20); seconds >= 0; --seconds) machine->Tick();
    }
  }

  void Storm() {
    stormy = true;
    Pass(80);
    stormy = false;
    for (int device = 0; device < BusyMachine::kDevices; ++device)
      machine->SetPlugged(device, true);
    machine->AwaitTool();
  }

  // Long strides are cheaper.
  void Skip(absl::Duration time) {
    for (absl::Duration passed; passed < time; passed += absl::Seconds(10)) {
      for (int second = 1; second < 10; ++second) machine->Tick();
      Step();
    }
    Pass(4);
  }

  // Devices are looked for, and groups of processes kept, for five minutes.
  void ExpectNoTraceLater(const SeriesValues& healthy) {
    Skip(kRetention);
    const SeriesValues picture = Picture();
    ExpectHealth(healthy, picture);
    for (const auto& [name, value] : picture) {
      // Garbage can be plausible. What it has counted stays, as does the process that it blamed.
      const bool idle = value == 0 || name.starts_with("memory_info");
      EXPECT_TRUE(healthy.contains(name) || idle || absl::StrContains(name, "'launchd'"))
          << name << " is left over";
    }
  }

  std::mt19937_64 random{std::get<1>(GetParam())};
  const int one_in = 4 << (std::get<1>(GetParam()) % 4);
  std::map<std::string, std::pair<Fault, int>> spells;
  bool stormy = false;
};

TEST_P(SeededFaults, PassWithoutATrace) {
  Start();
  const SeriesValues healthy = WarmUp();
  Storm();
  Skip(absl::Minutes(2));
  ExpectFigures(healthy, Picture());
  ExpectNoTraceLater(healthy);
}

TEST_P(SeededFaults, FromTheFirstSamplePassWithoutATrace) {
  // Devices are numbered as they are first seen, and some keep the model and id of that sight.
  nameless = true;
  Start();
  const SeriesValues healthy = WarmUp();
  sample = nullptr;
  series.clear();
  Start();
  Storm();
  ExpectNoTraceLater(healthy);
}

// FAULT_SEEDS=1000 in the environment makes for a longer search.
unsigned CountOfSeeds() {
  const char* const text = std::getenv("FAULT_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return ParseInteger<unsigned>(text == nullptr ? "" : text).value_or(6);
}

INSTANTIATE_TEST_SUITE_P(MacAndSeed, SeededFaults,
                         ::testing::Combine(::testing::Bool(),
                                            ::testing::Range(0U, CountOfSeeds())));

// With the real sampler and its threads.
class LastingFaults : public FaultRig {
 protected:
  LastingFaults() {
    machine = MakeBusyLinux();
    machine->shared_os->plan = [this](const std::string& subject) {
      std::unique_lock lock(mutex);
      released.wait(lock, [&] { return hung.empty() || !absl::StrContains(subject, hung); });
      return Fault();
    };
    const auto sampler = std::make_shared<Sampler>(
        machine->shared_os, MakeProbes(machine->shared_os, machine->options),
        SamplerOptions{.assembler = {"test"}, .stuck_after = absl::ZeroDuration()});
    sample = [this, sampler] { return *sampler->Sample(timeout); };
  }
  ~LastingFaults() override { sample = nullptr; }

  void Hang(const std::string& part) {
    const std::lock_guard lock(mutex);
    hung = part;
    released.notify_all();
  }

  int ProbesStuck() const {
    int stuck = 0;
    for (const ProbeState& probe : snapshot.probes) {
      stuck += !probe.up && probe.sources.at(0).name == "all sources" ? 1 : 0;
    }
    return stuck;
  }

  // Waits for threads, however slow the machine.
  void StepUntilStuck(int probes) {
    timeout = absl::Milliseconds(20);
    int in_a_row = 0;
    for (int tries = 0; tries < 1000 && in_a_row < 5; ++tries) {
      Step();
      in_a_row = ProbesStuck() == probes ? in_a_row + 1 : 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(ProbesStuck() > probes ? 10 : 0));
    }
    EXPECT_EQ(ProbesStuck(), probes);
    timeout = absl::Minutes(1);
  }

  absl::Duration timeout = absl::Minutes(1);
  std::mutex mutex;
  std::condition_variable released;
  std::string hung;
};

TEST_F(LastingFaults, ReadThatHangsHoldsUpOneProbe) {
  const SeriesValues healthy = WarmUp();
  // The last is in the walk over processes, which three probes share.
  for (const char* part : {"/proc/meminfo", "npu_busy_time_us", "/neuron_device", "gpu_utilization",
                           "/fdinfo/", "/proc/301/stat"}) {
    SCOPED_TRACE(part);
    Hang(part);
    StepUntilStuck(1);
    const SeriesValues picture = Picture();
    EXPECT_EQ(ProbesStuck(), 1);
    for (const auto& [name, value] : picture) {
      if (!name.starts_with("engine_busy_seconds_total") && !name.starts_with("host_cpu_"))
        continue;
      EXPECT_NEAR(value, healthy.at(name), 1e-6) << name << " is stale";
    }
    Hang("");
    StepUntilStuck(0);
    Pass(30);
    ExpectHealth(healthy, Picture());
  }
}

TEST_F(LastingFaults, MonitorThatDiesInMidLineIsStartedAgain) {
  const SeriesValues healthy = WarmUp();
  machine->KillTool();
  Pass(5);
  machine->AwaitTool();
  Pass(16);
  ExpectHealth(healthy, Picture());
  EXPECT_EQ(series.at("probe_lost_events_total{probe='neuron'}"), 1);
}

}  // namespace
}  // namespace accelstat
