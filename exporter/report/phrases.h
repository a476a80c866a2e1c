// Phrases that the verdict and the report formats share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exporter/report/report.h"

namespace accelstat {

using Strings = std::vector<std::string>;

// Returns `a, b and c`. A long list ends in `and N more`.
std::string JoinNames(Strings names);

// Joins the clauses that are not empty with semicolons.
std::string JoinClauses(Strings clauses);

// Returns `1 node` or `2 nodes`.
std::string Counted(uint64_t count, std::string_view noun);

// Returns the sentence that ends a table which was cut short.
std::string MoreRows(size_t count);

std::string ProfileVerdict(const profiles::Profile& profile);

// Returns the process's name and pid.
std::string NameOf(const Neighbour& neighbour);

// Returns the total cost per run, or only the cost in `place`.
double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place = {});

}  // namespace accelstat
