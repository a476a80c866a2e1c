// Intel's GPUs and NPUs.
#pragma once

#include <memory>

#include "platform/drm/sleep_guard.h"
#include "platform/os/os.h"
#include "platform/probe.h"

namespace accelstat {

std::unique_ptr<Probe> MakeIntelProbe(std::shared_ptr<Os> os, std::shared_ptr<SleepGuard> guard,
                                      bool use_xe_pmu);

}  // namespace accelstat
