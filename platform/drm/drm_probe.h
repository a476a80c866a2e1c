// Every device and process that reports through DRM's fdinfo, whatever the driver.
#pragma once

#include <memory>

#include "platform/drm/sleep_guard.h"
#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/process/process_walk.h"

namespace accelstat {

std::unique_ptr<Probe> MakeDrmProbe(std::shared_ptr<Os> os, std::shared_ptr<ProcessWalk> walk,
                                    std::shared_ptr<SleepGuard> guard);

}  // namespace accelstat
