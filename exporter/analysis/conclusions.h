// The conclusions that are drawn from a finished report, whether it is new or was saved.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "exporter/analysis/expectation.h"
#include "exporter/report/report.h"

namespace accelstat {

// The values of --phase, --expect and --max_cpu_share.
struct Questions {
  std::string phase;
  std::optional<Expectation> expectation;
  std::optional<double> max_cpu_share;  // From 0 to 1.
};

// Sets the report's profile. If the devices contradict it, the verdict then starts by saying so.
void SetProfile(profiles::Profile profile, Report& report);

// Writes the answers into `report`. Fails if the report has no such phase, and then still answers
// the other questions.
absl::Status AnswerQuestions(const Questions& questions, Report& report);

// Returns 3 if a gate in `questions` is not met, else 4 if that cannot be told for one, else 0.
int GateStatus(const Questions& questions, const Report& report);

}  // namespace accelstat
