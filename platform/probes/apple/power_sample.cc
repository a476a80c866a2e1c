#include "platform/probes/apple/power_sample.h"

#include "absl/strings/match.h"

namespace accelstat::apple {
namespace {

std::optional<double> NumberUpTo(const ValueTree& value, double limit, double scale = 1) {
  const std::optional<double> number = value.number();
  if (!number || *number < 0 || *number > limit) return std::nullopt;
  return *number * scale;
}

void ReadEnergy(const ValueTree& root, PowerSample& sample) {
  const auto joules = [](const ValueTree& millijoules) {
    return NumberUpTo(millijoules, 1e12, 1e-3);
  };
  const ValueTree& processor = root["processor"];
  sample.joules[kGpuRail] = joules(processor["gpu_energy"]);
  if (!sample.joules[kGpuRail]) sample.joules[kGpuRail] = joules(root["gpu"]["gpu_energy"]);
  // powermetrics itself runs on the CPU, so zero CPU energy means that the counters are stalled.
  if (joules(processor["cpu_energy"]) == 0.0) return;
  sample.joules[kCpuRail] = joules(processor["cpu_energy"]);
  sample.joules[kAneRail] = joules(processor["ane_energy"]);
  sample.joules[kDramRail] = joules(processor["dram_energy"]);
}

}  // namespace

absl::Status RejectTextFormat(std::string_view output) {
  if (!absl::StrContains(output, "*** Sampled system activity")) return absl::OkStatus();
  return absl::DataLossError("the tool writes text, but only -f plist is supported");
}

absl::StatusOr<PowerSample> ParsePowerSample(std::string_view frame) {
  constexpr std::string_view kStart = "<?xml";
  PowerSample sample;
  size_t start = frame.find(kStart);
  if (start == std::string_view::npos) return absl::DataLossError("not a plist");
  for (size_t next = 0; (next = frame.find(kStart, start + 1)) != std::string_view::npos;) {
    start = next;
    ++sample.truncated;
  }
  const absl::StatusOr<ValueTree> parsed = ParsePlist(frame.substr(start));
  if (!parsed.ok()) return parsed.status();
  const ValueTree& root = *parsed;
  const std::optional<double> nanoseconds = NumberUpTo(root["elapsed_ns"], 1e15);
  if (!(nanoseconds >= 1)) return absl::DataLossError("elapsed_ns is missing");
  sample.window = absl::Nanoseconds(*nanoseconds);
  sample.model = root["hw_model"].text();
  ReadEnergy(root, sample);

  // The GPU's idle_ns can exceed the window, so use idle_ratio. Its freq_hz is in megahertz.
  if (const auto idle = NumberUpTo(root["gpu"]["idle_ratio"], 1))
    sample.gpu_awake_ratio = 1 - *idle;
  sample.gpu_hertz = NumberUpTo(root["gpu"]["freq_hz"], 1e4, 1e6);
  for (const ValueTree& cluster : root["processor"]["clusters"].items()) {
    if (const std::optional<double> hertz = NumberUpTo(cluster["freq_hz"], 1e10); hertz > 0) {
      sample.cluster_hertz[std::string(cluster["name"].text())] = *hertz;
    }
    if (const auto cpus = std::ssize(cluster["cpus"].items()); cpus > 0) {
      sample.cpus = sample.cpus.value_or(0) + static_cast<int>(cpus);
    }
  }
  for (int level = 0; level < std::ssize(kThermalPressures); ++level) {
    if (absl::EqualsIgnoreCase(root["thermal_pressure"].text(), kThermalPressures[level])) {
      sample.thermal_pressure = level;
    }
  }
  return sample;
}

}  // namespace accelstat::apple
