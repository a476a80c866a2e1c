#include "platform/probes/nvidia/load_reader.h"

#include <algorithm>
#include <climits>

#include "absl/strings/str_cat.h"
#include "platform/probes/nvidia/nvml_api.h"

namespace accelstat::nvidia {
namespace {

// Slightly less than a second, so that a read each second always ends a window.
constexpr absl::Duration kShortestWindow = absl::Milliseconds(940);

// NVML gives a process's mean in whole percent.
constexpr double kResolution = 0.01;

bool IsAfter(const ValueTree& sample, int64_t since) {
  return sample["time"].number() > static_cast<double>(since);
}

// Returns the mean over the parts of a GPU, weighted by their size. Every part must give a value.
std::optional<double> MeanOfParts(const ValueTree& parts, const char* key) {
  double sum = 0;
  double weights = 0;
  for (const ValueTree& part : parts.items()) {
    const std::optional<double> ratio = RatioOf(part[key]);
    const std::optional<uint64_t> slices = part["slices"].count();
    if (!ratio || !slices) return std::nullopt;
    sum += *ratio * static_cast<double>(*slices);
    weights += static_cast<double>(*slices);
  }
  return weights > 0 ? std::optional(sum / weights) : std::nullopt;
}

}  // namespace

bool LoadReader::IsDue() const {
  return !start_ || skipped_ || os_.Now() - *start_ >= kShortestWindow;
}

std::pair<double, int64_t> LoadReader::EndWindow() {
  const Instant now = os_.Now();
  const std::optional<Instant> start = std::exchange(start_, now);
  // After a pause, the ring no longer covers the window, and its mean would be a guess.
  const bool paused = std::exchange(skipped_, false);
  const bool covered = start && !(paused && now - *start > absl::Seconds(kRingSeconds));
  const absl::Duration length = covered ? now - *start : absl::ZeroDuration();
  const absl::Time since = os_.WallTime() - std::max(length, kShortestWindow);
  return {absl::ToDoubleSeconds(length), absl::ToUnixMicros(since)};
}

void LoadReader::ReadDevice(int64_t since, LoadWindow& window) {
  const Reply latest = Ask(os_, nvml::kUtilization, bus_id_);
  window.sources.push_back(latest.ToSource("busy time", "NVML's samples", bus_id_));
  window.ratios[0] = RatioOf(latest.value);
  if (window.ratios[0]) {
    // The latest sample alone covers as little as a sixth of the window.
    const Reply samples = Ask(os_, nvml::kLoadSamples, bus_id_, {absl::StrCat(since)});
    double sum = 0;
    int count = 0;
    for (const ValueTree& sample : samples.value.items()) {
      const std::optional<double> ratio = RatioOf(sample["gpu"]);
      if (!ratio || !IsAfter(sample, since)) continue;
      sum += *ratio;
      ++count;
    }
    if (count > 0) window.ratios[0] = sum / count;
  }
  const Reply encoder = Ask(os_, nvml::kEncoder, bus_id_);
  const Reply decoder = Ask(os_, nvml::kDecoder, bus_id_);
  window.ratios[1] = RatioOf(encoder.value);
  window.ratios[2] = RatioOf(decoder.value);
  window.sources.push_back(
      (encoder.ok() ? decoder : encoder).ToSource("video engines", "NVML", bus_id_));
}

void LoadReader::ReadProcesses(int64_t since, LoadWindow& window) {
  Reply reply = Ask(os_, nvml::kProcessSamples, bus_id_, {absl::StrCat(since)});
  if (reply.error == nvml::kNotFound) reply = {};  // No process worked.
  window.sources.push_back(
      reply.ToSource("time per process",
                     "NVML's samples; each names one process, so shares are statistical", bus_id_));
  if (!reply.ok()) return;
  auto& processes = window.processes.emplace();
  // Some drivers fill the rest of the list with stale entries, or with values far above 100.
  for (const ValueTree& sample : reply.value.items()) {
    const uint64_t pid = sample["pid"].count().value_or(0);
    bool valid = pid > 0 && pid <= INT_MAX && IsAfter(sample, since);
    std::array<double, kEngines.size()> ratios{};
    for (size_t i = 0; i < kEngines.size(); ++i) {
      const std::optional<double> ratio = RatioOf(sample[kEngines[i]]);
      valid = valid && ratio;
      ratios[i] = ratio.value_or(0);
    }
    if (valid) processes[static_cast<int>(pid)] = ratios;
  }
  // Work that rounds to 0 % must not be lost where only one process can have done it.
  if (processes.size() == 1 && window.ratios[0] < kResolution) {
    double& own = processes.begin()->second[0];
    own = std::max(own, *window.ratios[0]);
  }
}

void LoadReader::ReadActivity(bool mig, LoadWindow& window) {
  Reply reply = Ask(os_, nvml::kActivity, bus_id_);
  if (reply.error == nvml::kNotSupported) {
    reply = Absent("only GPUs from Hopper on have performance counters in NVML");
  } else if (reply.ok() && reply.value.items().empty()) {
    reply = Absent("the GPU has no MIG instance");
  }
  window.sources.push_back(reply.ToSource("SM activity", "NVML's performance counters", bus_id_));
  for (const auto& [unit, key] : {std::pair<const char*, const char*>(kSmUnit, "sm"),
                                  {kTensorUnit, "tensor"},
                                  {kMemoryBandwidthUnit, "dram"}}) {
    if (const auto ratio = MeanOfParts(reply.value, key)) window.activity_ratios[unit] = *ratio;
  }
  if (!mig) return;
  window.ratios[0] = MeanOfParts(reply.value, "busy");
  window.measured = true;
  if (reply.ok() && !window.ratios[0]) reply = Absent("its counters have given no value yet");
  if (!reply.ok()) {
    reply.status = {reply.status.code(), absl::StrCat("MIG is on, and ", reply.status.message())};
  }
  window.sources.push_back(reply.ToSource("busy time", "the mean over the MIG instances", bus_id_));
  window.sources.push_back(Absent("under MIG, the driver gives no load per process")
                               .ToSource("time per process", "", bus_id_));
}

LoadWindow LoadReader::Read(bool mig) {
  const auto [seconds, since] = EndWindow();
  LoadWindow window{.seconds = seconds};
  if (!mig) ReadDevice(since, window);
  // Only the device's total shows whether the samples of processes leave out work.
  if (!mig && window.ratios[0]) ReadProcesses(since, window);
  ReadActivity(mig, window);
  return window;
}

LoadWindow LoadReader::AssumeIdle() {
  LoadWindow window{.seconds = EndWindow().first, .ratios = {0.0, 0.0, 0.0}};
  window.processes.emplace();
  return window;
}

LoadWindow LoadReader::Skip() {
  skipped_ = true;
  return {};
}

}  // namespace accelstat::nvidia
