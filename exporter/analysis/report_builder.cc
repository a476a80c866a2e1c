#include "exporter/analysis/report_builder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "exporter/analysis/attribution.h"
#include "exporter/analysis/bottlenecks.h"
#include "exporter/analysis/phase_verdict.h"
#include "exporter/analysis/verdict.h"
#include "exporter/views/explanations.h"
#include "exporter/views/summary.h"
#include "exporter/views/units.h"

namespace accelstat {
namespace {

// Returns why the command's open devices are not all known, or nothing if they are.
Explanation FindBlindSpot(const Observation& observation, const CommandFacts& facts) {
  const CommandObservation& seen = observation.command();
  if (observation.host().probe_was_down) return {"a probe is failing", "See accelstat doctor."};
  // Every process is briefly unreadable while it exits.
  if (seen.unreadable_seconds > 2.5 * facts.interval_seconds) {
    return {"the open files of some of the command's processes cannot be read", "Run as root."};
  }
  // Samples miss each process's last interval, and CPU time comes in coarse ticks.
  const double used = TotalSeconds(facts.command.cpu);
  const double unseen = used - TotalSeconds(seen.cpu);
  const double allowed =
      0.1 * used + 2 * facts.interval_seconds * std::max(seen.last_cpu_ratio, 0.5);
  if (unseen <= allowed && seen.seen) return {};
  return {absl::StrCat(Seconds(std::max(unseen, 0.0)),
                       " of CPU time went to processes too short-lived to sample"),
          "Run the process that loads the model by itself, for a few seconds."};
}

}  // namespace

void ReportBuilder::Add(const Snapshot& snapshot, Step step) {
  if (start_ && step.in_baseline) baseline_seconds_ += step.seconds;
  if (!start_ || step.in_baseline) start_ = snapshot.time;
  observation_.Add(snapshot, step);
  phases_.Add(observation_, snapshot, step);
  executions_.Add(snapshot, step);
  if (snapshot.host) machine_ = {snapshot.host->model, snapshot.host->os};
  timeline_.Add(snapshot, baseline_seconds_ + observation_.seconds());
}

double ReportBuilder::SettleSeconds(double interval_seconds) const {
  double longest = 0;
  for (const DeviceObservation& device : observation_.devices()) {
    const bool opened = std::any_of(device.holders.begin(), device.holders.end(),
                                    [](const auto& h) { return h.second.own || h.second.shared; });
    const Accounting& accounting = device.last.accounting;
    // A GPU that seemed idle is read again only after the command has closed it.
    const bool late = accounting.delay_seconds > 0 || accounting.omits_running_work;
    if (late && (opened || device.users_hidden || observation_.command().unreadable_seconds > 0)) {
      longest = std::max(longest, accounting.delay_seconds + 2 * interval_seconds);
    }
  }
  return longest;
}

Report ReportBuilder::BaseReport() const {
  Report report{.accelstat_version = ACCELSTAT_VERSION,
                .time = start_,
                .machine = machine_,
                .probe_failing = !observation_.host().failing_probes.empty(),
                .timeline = timeline_.points()};
  if (baseline_seconds_ > 0) report.baseline_seconds = baseline_seconds_;
  if (report.probe_failing) {
    report.notes.push_back(
        absl::StrCat("Failing probes: ", absl::StrJoin(observation_.host().failing_probes, ", "),
                     ". See accelstat doctor."));
  }
  return report;
}

void ReportBuilder::AddDeviceFacts(Report& report) const {
  executions_.AddTo(report);
  for (size_t i = 0; i < report.devices.size(); ++i) {
    report.devices[i].driver = observation_.devices()[i].last.driver;
  }
}

Report ReportBuilder::BuildForCommand(const CommandFacts& facts) const {
  const CommandObservation& seen = observation_.command();
  Report report = BaseReport();
  report.wall_seconds = facts.wall_seconds;
  CommandReport& command = report.command.emplace(facts.command);
  if (command.name.empty()) command.name = seen.name;
  // The kernel's total omits descendants that are still running.
  if (!command.cpu || TotalSeconds(seen.cpu) > TotalSeconds(command.cpu)) command.cpu = seen.cpu;
  command.peak_resident_bytes = std::max(command.peak_resident_bytes, seen.peak_resident_bytes);
  command.peak_total_resident_bytes = seen.peak_total_resident_bytes;

  const Explanation blind_spot = FindBlindSpot(observation_, facts);
  const RunContext run{.command = command.name,
                       .wall_seconds = facts.wall_seconds,
                       .interval_seconds = facts.interval_seconds,
                       .longest_step_seconds = observation_.longest_step(),
                       .has_baseline = baseline_seconds_ > 0,
                       .attached = command.attached,
                       .seen = seen.seen,
                       .idle = TotalSeconds(command.cpu) < kIdleCpus * facts.wall_seconds,
                       .blind_spot = blind_spot.cause,
                       .blind_spot_cure = blind_spot.cure};
  for (const DeviceObservation& device : observation_.devices()) {
    report.devices.push_back(JudgeDevice(device, run));
  }
  const bool probe_failing = report.probe_failing;
  for (const PhaseObservation& phase : phases_.Finish(facts.wall_seconds)) {
    report.phases.push_back(JudgePhase(phase, report, run, probe_failing));
  }
  AddDeviceFacts(report);
  report.verdict = RunVerdict(report, run, probe_failing);
  report.held_back = FindBottlenecks(observation_, report);
  if (report.devices.empty() && !probe_failing) {
    report.notes.emplace_back("To see what was tried: accelstat doctor");
  }
  if (!command.attached && seen.running > 0) {
    report.notes.push_back(absl::StrCat(seen.running, " of the command's processes ",
                                        seen.running > 1 ? "were" : "was", " left running."));
  }
  return report;
}

Report ReportBuilder::BuildForRecording() const {
  Report report = BaseReport();
  report.wall_seconds = observation_.seconds();
  for (const DeviceObservation& device : observation_.devices()) {
    report.devices.push_back(SummariseDevice(device));
  }
  AddDeviceFacts(report);
  report.verdict = RecordingVerdict(report);
  report.held_back = FindBottlenecks(observation_, report);
  return report;
}

}  // namespace accelstat
