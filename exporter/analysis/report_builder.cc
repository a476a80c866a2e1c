#include "exporter/analysis/report_builder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/analysis/attribution.h"
#include "exporter/analysis/bottlenecks.h"
#include "exporter/analysis/verdict.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

// In CPUs. Below it, a command mostly waits.
constexpr double kIdleCpus = 0.5;

constexpr double kSlowSourceSeconds = 1;

double SecondsOf(const std::optional<CpuTime>& cpu) {
  return cpu ? cpu->user_seconds + cpu->system_seconds : 0;
}

std::string FindGap(const CommandObservation& seen, const CommandFacts& facts) {
  // A process cannot be read for a moment as it exits.
  if (seen.unreadable_seconds > 2.5 * facts.interval_seconds) {
    return "what some of its processes hold cannot be read: run accelstat as root";
  }
  // Each process takes its last slice with it, and ticks are coarse.
  const double used = SecondsOf(facts.command.cpu);
  const double unseen = used - SecondsOf(seen.cpu);
  const double allowed =
      0.1 * used + 2 * facts.interval_seconds * std::max(seen.last_cpu_ratio, 0.5);
  if (unseen <= allowed && seen.seen) return "";
  return absl::StrCat(Seconds(std::max(unseen, 0.0)),
                      " of CPU time went to processes too short-lived to see");
}

bool HasSampledLoad(const DeviceObservation& device) {
  return std::any_of(device.last.engines.begin(), device.last.engines.end(),
                     [](const Engine& engine) { return engine.basis == Basis::kSampled; });
}

}  // namespace

void ReportBuilder::Add(const Snapshot& snapshot, Step step) {
  if (start_ && step.in_baseline) baseline_seconds_ += step.seconds;
  if (!start_ || step.in_baseline) start_ = snapshot.time;
  for (const Device& device : snapshot.devices) {
    if (!seen_.devices().contains(device.name) &&
        std::count(device_order_.begin(), device_order_.end(), device.name) == 0) {
      device_order_.push_back(device.name);
    }
  }
  seen_.Add(snapshot, step);
  timeline_.Add(snapshot, baseline_seconds_ + seen_.seconds());
}

bool ReportBuilder::AwaitsSlowSource() const {
  bool any_slow = false;
  for (const auto& [name, device] : seen_.devices()) {
    any_slow = any_slow || device.last.kind == "npu" || HasSampledLoad(device);
    for (const auto& [key, holder] : device.holders) {
      if (holder.own && holder.busy.total() >= kMinWorkSeconds) return false;
    }
  }
  return any_slow;
}

Report ReportBuilder::Begin() const {
  Report report{
      .accelstat_version = ACCELSTAT_VERSION, .time = start_, .timeline = timeline_.points()};
  if (baseline_seconds_ > 0) report.baseline_seconds = baseline_seconds_;
  if (!seen_.host().failing_probes.empty()) {
    report.notes.push_back(absl::StrCat("Failing: the probe for ",
                                        absl::StrJoin(seen_.host().failing_probes, ", "),
                                        ". See accelstat doctor."));
  }
  return report;
}

Report ReportBuilder::OnCommand(const CommandFacts& facts) const {
  const CommandObservation& seen = seen_.command();
  Report report = Begin();
  report.wall_seconds = facts.wall_seconds;
  CommandReport& command = report.command.emplace(facts.command);
  if (command.name.empty()) command.name = seen.name;
  // The kernel's sum lacks descendants that still run.
  if (!command.cpu || SecondsOf(seen.cpu) > SecondsOf(command.cpu)) command.cpu = seen.cpu;
  command.peak_resident_bytes = std::max(command.peak_resident_bytes, seen.peak_resident_bytes);

  const Circumstances run{.wall_seconds = facts.wall_seconds,
                          .interval_seconds = facts.interval_seconds,
                          .has_baseline = baseline_seconds_ > 0,
                          .attached = command.attached,
                          .seen = seen.seen,
                          .idle = SecondsOf(command.cpu) < kIdleCpus * facts.wall_seconds,
                          .gap = FindGap(seen, facts)};
  double unseen_seconds = seen_.longest_step();
  for (const std::string& name : device_order_) {
    const DeviceObservation& device = seen_.devices().at(name);
    report.devices.push_back(JudgeDevice(device, run));
    if (HasSampledLoad(device)) unseen_seconds = std::max(unseen_seconds, kSlowSourceSeconds);
  }
  const bool blind = !seen_.host().failing_probes.empty();
  report.verdict = RunVerdict(report, run, blind);
  report.held_back = FindBottlenecks(seen_, report);
  if (facts.expectation) {
    report.expectation = facts.expectation->Check(
        report, run.gap.empty() ? unseen_seconds : facts.wall_seconds, blind);
  }
  if (report.devices.empty() && !blind) {
    report.notes.emplace_back("CUDA is not watched. accelstat doctor lists what was looked for.");
  }
  if (!command.attached && seen.living > 0) {
    report.notes.push_back(absl::StrCat(seen.living, " of its processes ",
                                        seen.living > 1 ? "were" : "was", " left running."));
  }
  return report;
}

Report ReportBuilder::OnRecording() const {
  Report report = Begin();
  report.wall_seconds = seen_.seconds();
  for (const std::string& name : device_order_) {
    report.devices.push_back(SummariseDevice(seen_.devices().at(name)));
  }
  report.verdict = RecordingVerdict(report);
  report.held_back = FindBottlenecks(seen_, report);
  return report;
}

}  // namespace accelstat
