// Apple Silicon: the Neural Engine, the GPU, and the energy of the chip.
#pragma once

#include <memory>
#include <string>

#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/process/watch_list.h"

namespace accelstat {

// `powermetrics` is as apple::Energy takes it. It also reports the processes that are watched.
std::unique_ptr<Probe> MakeAppleProbe(const std::shared_ptr<Os>& os, std::string powermetrics,
                                      WatchList watch, absl::Duration interval);

// Only the processes that are watched, for when that probe is left out.
std::unique_ptr<Probe> MakeMacWatchProbe(const std::shared_ptr<Os>& os, WatchList watch);

// What MakeHostProbe() is to Linux.
std::unique_ptr<Probe> MakeMacHostProbe(std::shared_ptr<Os> os);

}  // namespace accelstat
