// MediaTek's Genio and Dimensity chips: the APU, the Mali GPU and the DRAM's data rate.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "platform/os/os.h"
#include "platform/probe.h"
#include "platform/process/process_walk.h"

namespace accelstat {

// Of `intrusive`, it knows apu_ftrace, apu_clock and mali_proc.
std::unique_ptr<Probe> MakeMediatekProbe(std::shared_ptr<Os> os, std::shared_ptr<ProcessWalk> walk,
                                         std::set<std::string> intrusive, absl::Duration interval);

}  // namespace accelstat
