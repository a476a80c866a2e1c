// Reports the processes that --watch names, whatever they hold.
#pragma once

#include <memory>

#include "platform/probe.h"
#include "platform/process/process_walk.h"

namespace accelstat {

std::unique_ptr<Probe> MakeWatchProbe(std::shared_ptr<ProcessWalk> walk);

}  // namespace accelstat
