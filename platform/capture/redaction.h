// Takes out of a capture what a user would not want in a public bug report, in such a way that the
// probes still come to the same figures.
#pragma once

#include "platform/capture/capture.h"
#include "platform/probe.h"

namespace accelstat::capture {

// Masks the names of the host and of users, serial numbers, instance ids, command lines, the files
// that processes have open, and kernel addresses. The names of processes, scripts, pods and models
// stay.
void Redact(const std::vector<ProbeSpec>& specs, Capture& capture);

}  // namespace accelstat::capture
