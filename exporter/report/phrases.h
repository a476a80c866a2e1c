// Phrases that the verdict and the report formats share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "exporter/report/report.h"
#include "exporter/views/words.h"

namespace accelstat {

using Strings = std::vector<std::string>;

// Joins the clauses that are not empty with semicolons.
std::string JoinClauses(Strings clauses);

// Returns the sentence that ends a table which was cut short.
std::string MoreRows(size_t count);

std::string ProfileVerdict(const profiles::Profile& profile);

// Returns the process's name and pid.
std::string NameOf(const Neighbour& neighbour);

// Returns the total cost per run, or only the cost in `place`.
double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place = {});

}  // namespace accelstat
