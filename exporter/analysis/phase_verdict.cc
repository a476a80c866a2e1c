#include "exporter/analysis/phase_verdict.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "exporter/analysis/attribution.h"
#include "exporter/analysis/verdict.h"

namespace accelstat {
namespace {

// One burst of another process can fill a shorter time, and look like a rise above the baseline.
constexpr double kShortestEstimateSeconds = 2;

// A mark is noticed a little after it is written, which matters for spans shorter than this.
constexpr double kShortestExactSpanSeconds = 0.05;

constexpr char kLongerPhase[] = "Let the phase last for several seconds without a break.";

// What one of a phase's two observations shows.
struct PhaseBound {
  DeviceReport report;
  double seconds = 0;
};

PhaseBound JudgePart(const Observation& part, RunContext run, double wall_seconds) {
  if (part.devices().empty()) return {};
  run.wall_seconds = wall_seconds;
  return {JudgeDevice(part.devices().front(), run), part.devices().front().seen_seconds};
}

// Returns the longest that the command can have kept the device busy in a phase of `seconds`.
double MostBusySeconds(const DeviceReport& most, double seconds) {
  if (!most.busy_seconds) return seconds;
  const double unseen = most.unseen_seconds.value_or(most.busy_seconds->spread.value_or(0));
  return std::min(most.busy_seconds->value + unseen, seconds);
}

// Sets the busy time of a device that was used, and how far that time can be off.
void BoundBusyTime(const DeviceReport& most, double seconds, DeviceReport& report) {
  if (!report.busy_seconds) return;
  Figure& busy = *report.busy_seconds;
  const bool comparable = most.busy_seconds && most.busy_seconds->attribution == busy.attribution;
  const double high = comparable ? std::max(MostBusySeconds(most, seconds), busy.value) : seconds;
  if (busy.attribution == Attribution::kOwn) {
    report.unseen_seconds = high - busy.value;
    return;
  }
  const double low = std::max(busy.value - busy.spread.value_or(0), 0.0);
  busy = {(low + high) / 2, Attribution::kEstimate, (high - low) / 2};
  report.unseen_seconds.reset();
}

// Extends the mean power of the certain steps to the whole phase.
std::optional<Figure> PhaseEnergy(const PhaseBound& least, const PhaseBound& most, double seconds) {
  const std::optional<Figure>& inner = least.report.energy_joules;
  const std::optional<Figure>& outer = most.report.energy_joules;
  if (!inner || !outer) return std::nullopt;
  const double high = std::max(outer->value, inner->value);
  const double value = std::clamp(inner->value * seconds / least.seconds, inner->value, high);
  return Figure{value, Attribution::kEstimate,
                std::max(value - inner->value, high - value) + inner->spread.value_or(0)};
}

DeviceReport DescribeUse(const PhaseBound& least, const PhaseBound& most, double seconds) {
  DeviceReport report = least.report;
  BoundBusyTime(most.report, seconds, report);
  report.energy_joules = PhaseEnergy(least, most, seconds);
  if (!report.busy_seconds) return report;
  if (most.report.incomplete) {
    report.incomplete = true;
    report.reason = most.report.reason;
    report.cure = most.report.cure;
  } else if (least.seconds < seconds / 2) {
    report.incomplete = true;
    report.reason = "most of the phase's work cannot be told from that of other phases";
    report.cure = kLongerPhase;
  }
  return report;
}

// Returns the answer for a device on which the phase has no certain work.
DeviceReport DescribeNoUse(const DeviceReport& whole, const PhaseBound& most, double seconds) {
  const bool settled = whole.answer == Answer::kNo && most.report.answer != Answer::kElsewhere;
  const DeviceReport& source = settled ? whole : most.report;
  DeviceReport report{.device = whole.device,
                      .kind = whole.kind,
                      .answer = source.answer,
                      .reason = source.reason,
                      .cure = source.cure,
                      .opened = source.opened,
                      .neighbours = most.report.neighbours};
  if (!settled && most.seconds == 0) {
    report.reason = "no sample of the phase has this device";
    report.cure = kLongerPhase;
  } else if (report.answer == Answer::kNo && whole.answer == Answer::kElsewhere) {
    // A little of the other process's work is too little to notice within one phase.
    report.answer = Answer::kCannotTell;
    report.reason = whole.reason;
    report.cure = whole.cure;
  } else if (report.answer == Answer::kYes) {
    report.answer = Answer::kCannotTell;
    report.reason = "work shows only at the edge of the phase, and may belong to another phase";
    report.cure = "Pause between the phases, or make this one longer.";
    report.unseen_seconds = MostBusySeconds(most.report, seconds);
  }
  absl::StrReplaceAll({{"the run was too short", "the phase was too short"}}, &report.reason);
  return report;
}

DeviceReport JudgeDeviceInPhase(const PhaseObservation& phase, const DeviceReport& whole,
                                const RunContext& run) {
  const auto found = phase.devices.find(whole.device);
  if (found == phase.devices.end()) return DescribeNoUse(whole, {}, phase.seconds);
  const PhaseOnDevice& part = found->second;
  const PhaseBound least{JudgePart(part.certain, run, phase.seconds).report, part.certain_seconds};
  const PhaseBound most =
      JudgePart(part.possible, run, std::max(part.possible.seconds(), phase.seconds));
  bool used = least.report.answer == Answer::kYes && least.seconds > 0;
  if (used && least.seconds < kShortestEstimateSeconds) {
    const std::optional<Figure>& busy = least.report.busy_seconds;
    used = (busy && busy->attribution == Attribution::kOwn) ||
           !HasBusyBaseline(part.certain.devices().front());
  }
  DeviceReport report =
      used ? DescribeUse(least, most, phase.seconds) : DescribeNoUse(whole, most, phase.seconds);
  if (part.own_peak_bytes) {
    report.peak_memory_bytes = {static_cast<double>(*part.own_peak_bytes), Attribution::kOwn};
  }
  return report;
}

void AddPerInference(PhaseReport& report) {
  if (!(report.count > 0U)) return;
  const auto count = static_cast<double>(*report.count);
  report.seconds_per_inference = report.seconds / count;
  Figure sum{.spread = 0};
  bool any = false;
  for (const DeviceReport& device : report.devices) {
    if (device.answer != Answer::kYes) continue;
    if (!device.energy_joules) return;
    sum.value += device.energy_joules->value / count;
    sum.spread = *sum.spread + device.energy_joules->spread.value_or(0) / count;
    any = true;
  }
  if (any) report.joules_per_inference = sum;
}

}  // namespace

PhaseReport JudgePhase(const PhaseObservation& phase, const Report& whole, RunContext run,
                       bool probe_failing) {
  PhaseReport report{
      .name = phase.name,
      .start_seconds = phase.start_seconds,
      .seconds = phase.seconds,
      .spans = phase.spans,
      .approximate = phase.seconds < kShortestExactSpanSeconds * static_cast<double>(phase.spans),
      .count = phase.count,
      .peak_resident_bytes = phase.peak_resident_bytes};
  if (phase.sampled_seconds > 0) report.cpu_ratio = phase.cpu_seconds / phase.sampled_seconds;
  run.wall_seconds = phase.seconds;
  run.idle = run.idle || report.cpu_ratio.value_or(kIdleCpus) < kIdleCpus;
  for (const DeviceReport& device : whole.devices) {
    report.devices.push_back(JudgeDeviceInPhase(phase, device, run));
  }
  report.verdict = RunVerdict(
      {.command = whole.command, .wall_seconds = phase.seconds, .devices = report.devices}, run,
      probe_failing);
  // These lists would cover more or less than the phase.
  for (DeviceReport& device : report.devices) {
    device.engines.clear();
    device.neighbours.clear();
  }
  AddPerInference(report);
  return report;
}

}  // namespace accelstat
