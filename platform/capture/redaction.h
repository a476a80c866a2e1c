// Removes from a capture what a user would not want in a public bug report. The probes still
// compute the same figures from what is left.
#pragma once

#include "platform/capture/capture.h"
#include "platform/probe.h"

namespace accelstat::capture {

// Redacts host and user names, serial numbers, instance ids, command lines, the files that
// processes have open, and kernel addresses. The names of processes, scripts, pods and models stay.
void Redact(const std::vector<ProbeSpec>& specs, Capture& capture);

}  // namespace accelstat::capture
