// The one line at the top of a report.
#pragma once

#include <string>

#include "exporter/run/attribution.h"
#include "exporter/run/report.h"

namespace accelstat {

// `blind` says that a probe failed, so that a device may be missing from `report`.
std::string RunVerdict(const Report& report, const Circumstances& run, bool blind);
std::string RecordingVerdict(const Report& report);
std::string ProfileVerdict(const profiles::Profile& profile);

// Its name, with its pid.
std::string NameOf(const Neighbour& neighbour);

// A cost in its profile's unit.
std::string CostText(double cost, profiles::Unit unit);

// The sum of the costs per run, of all places or of one.
double CostPerRun(const profiles::Profile& profile, std::optional<profiles::Place> place = {});

}  // namespace accelstat
