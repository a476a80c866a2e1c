// Phrases that the verdict and the forms of a report share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporter/report/report.h"

namespace accelstat {

using Words = std::vector<std::string>;

// Returns `a, b and c`. A long list ends in `and N more`.
std::string Listed(Words names);

// Joins the clauses that are not empty with semicolons.
std::string Clauses(Words clauses);

std::string ProfileVerdict(const profiles::Profile& profile);

// Its name, with its pid.
std::string NameOf(const Neighbour& neighbour);

// A cost in its profile's unit.
std::string CostText(double cost, profiles::Unit unit);

// The sum of the costs per run, of all places or of one.
double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place = {});

}  // namespace accelstat
