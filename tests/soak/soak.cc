// `soak linux|mac SAMPLES` does what `serve` does on a fake machine whose processes and pods churn,
// and fails if anything has grown. A sample stands for a second.
#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "exporter/http/page_history.h"
#include "metrics/registry.h"
#include "metrics/snapshot_json.h"
#include "platform/sampler/sampler.h"
#include "tests/support/busy_machine.h"
#include "tests/support/heap.h"

namespace accelstat {
namespace {

constexpr int kPhases = 10;
// The first phase must outlast all that is kept for five minutes, twice over.
constexpr int kMinSamples = 1000 * kPhases;
constexpr int kScrapeEvery = 15;
constexpr int kRestartEvery = 7;
// For the blocks of deques and the allocator's caches. A million samples have 142,857 restarts, so
// it is less than a byte for each.
constexpr size_t kHeapSlackBytes = size_t{128} << 10U;

// The most that a phase has seen.
struct Usage {
  size_t heap_bytes = 0;
  size_t descriptors = 0;
  size_t threads = 0;
  size_t series = 0;
  size_t history_series = 0;
};

size_t CountEntries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

size_t CountOf(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

void Raise(size_t& most, size_t value) { most = std::max(most, value); }

class Soak {
 public:
  explicit Soak(BusyMachine& machine)
      : machine_(machine),
        sampler_(machine.shared_os, MakeProbes(machine.shared_os, machine.options),
                 {.assembler = {"soak"}, .stuck_after = absl::Minutes(1)}) {
    sampler_.Sample();
    machine_.AwaitTool();
  }

  Usage Run(int samples) {
    Usage most;
    for (int left = samples; left > 0; --left) {
      const std::shared_ptr<const Snapshot> snapshot = Step();
      if (sample_ % kScrapeEvery != 0) continue;
      Raise(most.heap_bytes, HeapBytes().value_or(0));
      const std::string text = Registry(snapshot).Text();
      Raise(most.series, CountOf(text, "\n") - CountOf(text, "# "));
      if (sample_ % (10 * kScrapeEvery) != 0) continue;
      ToJson(*snapshot);
      Raise(most.history_series, CountOf(history_.ToJson(0, absl::Seconds(1)), "\"metric\""));
      Raise(most.descriptors, CountEntries("/proc/self/fd") + machine_.shared_os->open_handles);
      Raise(most.threads, CountEntries("/proc/self/task"));
    }
    return most;
  }

  // Samples in which a probe was down or a job was not seen. They would make the rest mean little.
  int poor_samples() const { return poor_samples_; }

 private:
  std::shared_ptr<const Snapshot> Step() {
    const int round = ++sample_ / kRestartEvery;
    if (sample_ % kRestartEvery == 0) {
      machine_.Restart(round % BusyMachine::kJobs, {.same_pid = round % 5 == 0, .new_names = true});
    }
    machine_.Tick();
    std::shared_ptr<const Snapshot> snapshot = sampler_.Sample();
    history_.Add(*snapshot);
    const auto down = [](const ProbeState& probe) { return !probe.up; };
    if (std::any_of(snapshot->probes.begin(), snapshot->probes.end(), down) ||
        std::ssize(snapshot->processes) < BusyMachine::kJobs - 1) {
      ++poor_samples_;
    }
    return snapshot;
  }

  BusyMachine& machine_;
  Sampler sampler_;
  PageHistory history_{absl::Seconds(1)};
  int sample_ = 0;
  int poor_samples_ = 0;
};

bool StaysFlat(BusyMachine& machine, int samples) {
  Soak soak(machine);
  std::array<Usage, kPhases> usage;
  std::cout << "  samples  heap bytes  descriptors  threads  series  in history\n";
  for (int phase = 0; phase < kPhases; ++phase) {
    const Usage& most = usage.at(phase) = soak.Run(samples / kPhases);
    std::cout << absl::StrFormat("%9d %11d %12d %8d %7d %11d\n", (phase + 1) * (samples / kPhases),
                                 most.heap_bytes, most.descriptors, most.threads, most.series,
                                 most.history_series)
              << std::flush;
  }
  bool flat = true;
  const auto check = [&](const char* what, size_t Usage::*figure, size_t slack) {
    const size_t early = std::max(usage[0].*figure, usage[1].*figure);
    if (early > 0 && usage.back().*figure <= early + slack) return;
    std::cout << what << (early > 0 ? " grew\n" : " could not be measured\n");
    flat = false;
  };
  check("the heap", &Usage::heap_bytes, kHeapSlackBytes);
  check("the descriptors", &Usage::descriptors, 0);
  check("the threads", &Usage::threads, 0);
  check("the series", &Usage::series, 0);
  check("the history", &Usage::history_series, 0);
  std::cout << soak.poor_samples() << " samples lacked a probe or a job\n";
  return flat && soak.poor_samples() <= samples / 100;
}

}  // namespace
}  // namespace accelstat

int main(int count, char** arguments) {
  const std::string_view name = count == 3 ? arguments[1] : "";
  int samples = 0;
  if ((name != "linux" && name != "mac") || !absl::SimpleAtoi(arguments[2], &samples) ||
      samples < accelstat::kMinSamples) {
    std::cerr << "usage: soak linux|mac SAMPLES, from " << accelstat::kMinSamples << " up\n";
    return 2;
  }
  const auto machine = name == "mac" ? accelstat::MakeBusyMac() : accelstat::MakeBusyLinux();
  return accelstat::StaysFlat(*machine, samples) ? 0 : 1;
}
