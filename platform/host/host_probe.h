// The machine around the accelerators: CPU, memory, pressure and energy.
#pragma once

#include <memory>

#include "platform/os/os.h"
#include "platform/probe.h"

namespace accelstat {

std::unique_ptr<Probe> MakeHostProbe(std::shared_ptr<Os> os);

}  // namespace accelstat
