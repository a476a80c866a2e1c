#include "exporter/analysis/expectation.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "exporter/views/units.h"
#include "platform/probes/selection.h"

namespace accelstat {
namespace {

std::string_view WithoutNumber(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

int AnswerRank(Answer met) { return met == Answer::kYes ? 2 : met == Answer::kNo ? 0 : 1; }

}  // namespace

absl::StatusOr<Expectation> Expectation::Parse(std::string_view text) {
  Expectation expectation;
  const size_t colon = text.find(':');
  expectation.text_ = text;
  expectation.name_ = absl::AsciiStrToLower(text.substr(0, colon));
  std::set<std::string, std::less<>> families;
  for (const std::string& family : FromAllSpecs(&ProbeSpec::families)) families.insert(family);
  if (!families.contains(WithoutNumber(expectation.name_))) {
    return absl::InvalidArgumentError(absl::StrCat(
        "expected one of ", absl::StrJoin(families, ", "), ", or a device such as gpu0"));
  }
  if (colon == std::string_view::npos) return expectation;
  double percent = 0;
  if (!absl::SimpleAtod(absl::StripSuffix(text.substr(colon + 1), "%"), &percent) ||
      !(percent >= 0 && percent <= 100)) {
    return absl::InvalidArgumentError("expected a percentage from 0 to 100 after the colon");
  }
  if (percent > 0) expectation.share_ = percent / 100;
  return expectation;
}

bool Expectation::Matches(const DeviceReport& device) const {
  return name_ == device.kind || name_ == device.device || name_ == WithoutNumber(device.device);
}

ExpectationResult Expectation::CheckDevice(const DeviceReport& device, double wall_seconds) const {
  const auto outcome = [&](Answer met, const auto&... reason) {
    return ExpectationResult{text_, met, absl::StrCat(device.device, ": ", reason...)};
  };
  if (device.answer == Answer::kNo) return outcome(Answer::kNo, device.reason);
  // For a phase, the device's time can have an upper bound although its use is in doubt.
  if (share_ && !device.busy_seconds && device.unseen_seconds &&
      *device.unseen_seconds < *share_ * wall_seconds) {
    return outcome(Answer::kNo, "busy for at most ", Percent(*device.unseen_seconds / wall_seconds),
                   " of the time");
  }
  if (device.answer != Answer::kYes) return outcome(Answer::kCannotTell, device.reason);
  if (!share_) return outcome(Answer::kYes, "the device was used");
  if (!device.busy_seconds) return outcome(Answer::kCannotTell, "the device's load is unknown");

  const Figure& busy = *device.busy_seconds;
  const bool own = busy.attribution == Attribution::kOwn;
  const double wanted = *share_ * wall_seconds;
  const double spread = busy.spread.value_or(0);
  const Answer met = busy.value - spread >= wanted ? Answer::kYes
                     : busy.value + device.unseen_seconds.value_or(spread) < wanted
                         ? Answer::kNo
                         : Answer::kCannotTell;
  if (met == Answer::kCannotTell && device.incomplete) return outcome(met, device.reason);
  return outcome(met, "busy for ", own ? "" : "an estimated ",
                 Percent(std::min(busy.value / wall_seconds, 1.0)), " of the time",
                 met == Answer::kCannotTell ? ", too close to the threshold to tell" : "");
}

ExpectationResult Expectation::Check(const Report& report, bool probe_failing) const {
  std::optional<ExpectationResult> best;
  for (const DeviceReport& device : report.devices) {
    if (!Matches(device)) continue;
    const ExpectationResult outcome = CheckDevice(device, report.wall_seconds.value_or(0));
    if (!best || AnswerRank(outcome.met) > AnswerRank(best->met) ||
        (best->met == Answer::kNo && device.answer == Answer::kYes)) {
      best = outcome;
    }
  }
  if (best) return *best;
  if (!probe_failing) return {text_, Answer::kNo, "this machine has no " + name_};
  return {text_, Answer::kCannotTell, "a probe is failing: see accelstat doctor"};
}

}  // namespace accelstat
