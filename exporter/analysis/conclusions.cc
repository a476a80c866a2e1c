#include "exporter/analysis/conclusions.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "exporter/report/phrases.h"
#include "profiles/shares.h"
#include "util/text.h"

namespace accelstat {
namespace {

constexpr int kNotMetStatus = 3;
constexpr int kCannotTellStatus = 4;

constexpr std::string_view kDisagreeLead = "the profile and the devices disagree; ";

// Returns whether the devices prove that no accelerator did the work that a runtime's name claims.
bool DevicesDeny(const Report& report, const std::string& claimed) {
  const bool names_gpu = absl::StrContainsIgnoreCase(claimed, "gpu");
  const bool names_npu = absl::StrContainsIgnoreCase(claimed, "npu");
  return !report.probe_failing && absl::c_all_of(report.devices, [&](const DeviceReport& device) {
    const bool other_kind = names_gpu != names_npu && (device.kind == "gpu") != names_gpu;
    return other_kind || device.answer == Answer::kNo;
  });
}

std::string FindDisagreement(const profiles::Profile& profile, const Report& report) {
  if (!report.command || IsForecast(profile.unit)) return "";
  Strings denied;
  for (const profiles::Entry& entry : profile.devices) {
    const bool off_cpu =
        entry.place == profiles::Place::kAccelerator || entry.place == profiles::Place::kDelegate;
    if (off_cpu && DevicesDeny(report, entry.device) &&
        !absl::c_linear_search(denied, entry.device))
      denied.push_back(entry.device);
  }
  if (!denied.empty()) {
    return absl::StrCat("The profile places operators on ", JoinNames(denied),
                        ", but no such accelerator did any work for ", report.command->name,
                        ". Those operators may have run on the CPU, or on a device that accelstat "
                        "does not see.");
  }
  Strings used;
  for (const DeviceReport& device : report.devices) {
    if (device.answer == Answer::kYes) used.push_back(device.device);
  }
  const std::optional<profiles::CpuShare> share = profiles::CpuShareOf(profile);
  if (used.empty() || !share || share->cpu < 1) return "";
  return absl::StrCat("The profile places every operator on the CPU, but ", report.command->name,
                      " used ", JoinNames(used), ". That work is not in this profile.");
}

// Unlike Percent(), this shows why 10.4 % is over a limit of 10 %.
std::string ExactPercent(double share) { return absl::StrFormat("%.4g%%", share * 100); }

ExpectationResult CheckCpuShare(const Report& report, double limit) {
  const auto outcome = [&](Answer met, const auto&... reason) {
    return ExpectationResult{ExactPercent(limit), met, absl::StrCat(reason...)};
  };
  if (!report.profile) return outcome(Answer::kCannotTell, "there is no profile");
  const profiles::Profile& profile = *report.profile;
  const std::optional<profiles::CpuShare> share = profiles::CpuShareOf(profile);
  if (!share) return outcome(Answer::kCannotTell, "the profile lists no operator");
  const std::string on_cpu =
      absl::StrCat(ExactPercent(share->cpu), " of the ",
                   IsForecast(profile.unit) ? "forecast cost" : "operator time", " is on the CPU");
  const double most = limit + 1e-9;  // A share that equals the limit meets it despite rounding.
  if (share->cpu > most) return outcome(Answer::kNo, on_cpu);
  if (limit >= 1) return outcome(Answer::kYes, "no share can be higher");
  if (share->cpu + share->unknown > most) {
    if (share->unknown < 1) {
      return outcome(Answer::kCannotTell, on_cpu, ", and another ", ExactPercent(share->unknown),
                     " is on a device that the profile does not name");
    }
    return outcome(Answer::kCannotTell, "the profile does not say how long operators took on ",
                   "which chip");
  }
  if (!report.disagreement.empty()) {
    return outcome(Answer::kCannotTell, "the profile and the devices disagree");
  }
  if (profile.skipped > 0) {
    return outcome(Answer::kCannotTell, on_cpu, ", but a part of the profile could not be read");
  }
  return outcome(Answer::kYes, on_cpu);
}

std::string MissingPhase(const Report& report) {
  Strings names;
  for (const PhaseReport& phase : report.phases) names.push_back(phase.name);
  return absl::StrCat("there is no phase '", report.phase, "'",
                      names.empty() ? ". A command marks its phases in $ACCELSTAT_PHASES"
                                    : ", only " + absl::StrJoin(names, ", "));
}

}  // namespace

void SetProfile(profiles::Profile profile, Report& report) {
  report.disagreement = FindDisagreement(profile, report);
  report.verdict = report.wall_seconds
                       ? absl::StrCat(report.disagreement.empty() ? "" : kDisagreeLead,
                                      absl::StripPrefix(report.verdict, kDisagreeLead))
                       : ProfileVerdict(profile);
  report.profile = std::move(profile);
  report.max_cpu_share.reset();
}

absl::Status AnswerQuestions(const Questions& questions, Report& report) {
  if (questions.max_cpu_share)
    report.max_cpu_share = CheckCpuShare(report, *questions.max_cpu_share);
  if (questions.phase.empty() && !questions.expectation) return absl::OkStatus();
  if (!report.command) {
    return absl::FailedPreconditionError("--phase and --expect need the report of accelstat run");
  }
  // A saved result may be about another phase, so it is checked again.
  std::optional<Expectation> expectation = questions.expectation;
  if (!expectation && report.expectation) {
    const absl::StatusOr<Expectation> saved = Expectation::Parse(report.expectation->expected);
    if (saved.ok()) expectation = *saved;
    report.expectation.reset();
  }
  if (!questions.phase.empty()) report.phase = CleanText(questions.phase);
  if (report.phase.empty()) {
    if (expectation) report.expectation = expectation->Check(report, report.probe_failing);
    return absl::OkStatus();
  }

  const auto phase = absl::c_find_if(
      report.phases, [&](const PhaseReport& one) { return one.name == report.phase; });
  const std::string_view lead = report.disagreement.empty() ? "" : kDisagreeLead;
  if (phase == report.phases.end()) {
    const std::string cause = MissingPhase(report);
    report.verdict = absl::StrCat(lead, "cannot tell: there is no phase '", report.phase, "'");
    if (expectation) report.expectation = {expectation->text(), Answer::kCannotTell, cause};
    return absl::NotFoundError(cause);
  }
  report.verdict = absl::StrCat(lead, "in phase ", phase->name, ": ", phase->verdict);
  if (expectation) {
    report.expectation = expectation->Check(
        {.wall_seconds = phase->seconds, .devices = phase->devices}, report.probe_failing);
  }
  return absl::OkStatus();
}

int GateStatus(const Questions& questions, const Report& report) {
  const auto is = [&](Answer answer) {
    return (questions.expectation && report.expectation && report.expectation->met == answer) ||
           (questions.max_cpu_share && report.max_cpu_share && report.max_cpu_share->met == answer);
  };
  if (is(Answer::kNo)) return kNotMetStatus;
  return is(Answer::kCannotTell) ? kCannotTellStatus : 0;
}

}  // namespace accelstat
