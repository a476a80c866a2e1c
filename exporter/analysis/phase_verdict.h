// Says what a command did in one of its phases.
#pragma once

#include "exporter/analysis/evidence.h"
#include "exporter/analysis/phase_tracker.h"
#include "exporter/report/report.h"

namespace accelstat {

// `whole` and `run` describe the whole run, and `whole` must have a command. "Yes" needs work in
// the steps that are certainly the phase's, and "no" needs proof for all that may be.
PhaseReport JudgePhase(const PhaseObservation& phase, const Report& whole, RunContext run,
                       bool probe_failing);

}  // namespace accelstat
